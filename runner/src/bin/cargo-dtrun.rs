//! `cargo dtrun`. cargo passes the subcommand's name as the first argument.

fn main() -> std::process::ExitCode {
    let mut args: Vec<_> = std::env::args_os().collect();
    if args.get(1).is_some_and(|first| first == "dtrun") {
        args.remove(1);
    }
    dtrun::cli::main(args)
}
