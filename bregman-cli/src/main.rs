//! The `bregman` command.

fn main() -> std::process::ExitCode {
    bregman_cli::main(std::env::args_os().collect()).into()
}
