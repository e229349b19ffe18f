//! The `bregman` command: flags, the terminal, destinations and exit statuses.

mod commands;
mod flags;
mod outputs;
mod progress;
mod terminal;

fn main() -> std::process::ExitCode {
    commands::main()
}
