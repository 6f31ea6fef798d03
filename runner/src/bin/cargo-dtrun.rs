//! `cargo dtrun`. cargo passes the subcommand's name as the first argument.

fn main() -> std::process::ExitCode {
    let args = std::env::args_os()
        .enumerate()
        .filter(|(at, arg)| *at != 1 || arg != "dtrun");
    dtrun::cli::main(args.map(|(_, arg)| arg))
}
