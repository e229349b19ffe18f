//! The `bregman` command.

fn main() -> std::process::ExitCode {
    bregman_cli::commands::main()
}
