//! The `dtrun` command, for the tests to run.

fn main() -> std::process::ExitCode {
    dtrun::cli::main(std::env::args_os())
}
