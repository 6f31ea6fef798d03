//! The `dtrun` command.

fn main() -> std::process::ExitCode {
    dtrun::cli::main(std::env::args_os())
}
