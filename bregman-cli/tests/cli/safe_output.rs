//! No failure costs the user a file.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use crate::support::*;

fn with_model() -> Scratch {
    Scratch::with("m.npz", fixture("boltzmann-v1.npz"))
}

#[test]
fn an_unwritable_path_fails_before_the_data_is_read() {
    let scratch = Scratch::with("locked.npz", "old");
    fs::set_permissions(scratch.path("locked.npz"), Permissions::from_mode(0o444)).unwrap();
    for (options, phrase) in [
        (
            "-o nowhere/m.npz",
            "cannot write nowhere/m.npz: its folder does not exist",
        ),
        ("--edges .", "it is a folder"),
        ("-o new/", "does not name a file"),
        ("-o locked.npz", "read-only"),
        ("-o same --edges ./same", "two outputs"),
    ] {
        scratch
            .run(&format!("fit absent.csv {options}"))
            .refuses(phrase);
    }
    assert_eq!(scratch.files(), ["locked.npz"]);
}

#[test]
fn an_output_that_names_an_input_is_refused() {
    let scratch = with_model();
    scratch.write("t.csv", survey());
    symlink("t.csv", scratch.path("soft")).unwrap();
    fs::hard_link(scratch.path("t.csv"), scratch.path("hard")).unwrap();
    for arguments in [
        "fit t.csv -o ./t.csv",
        "fit t.csv --edges soft",
        "fit t.csv -o hard",
        "fit - -o t.csv < t.csv",
        "show m.npz --edges m.npz",
        "eval m.npz t.csv -o t.csv",
        "sample m.npz -n 1 -o m.npz",
    ] {
        scratch
            .shell(&format!("$0 {arguments}"))
            .refuses("also an input");
    }
    assert_eq!(scratch.text("t.csv"), survey());
}

#[test]
fn a_full_disk_leaves_the_old_file() {
    let scratch = with_model();
    scratch.write("t.csv", survey());
    scratch.write("old", "precious");
    // A limit on file size makes writes fail part of the way through, as a full disk does.
    for arguments in ["fit t.csv", "sample m.npz -n 100000"] {
        let run = scratch.shell(&format!("trap '' XFSZ; ulimit -f 1; $0 {arguments} -o old"));
        run.refuses("cannot write old");
        assert_eq!(scratch.text("old"), "precious");
        assert_eq!(scratch.files(), ["m.npz", "old", "t.csv"]);
    }
}

/// Sends a signal while a long output is being written over an old file.
fn signal_during_write(signal: &str) -> (Scratch, ExitStatus) {
    let scratch = with_model();
    scratch.write("old.gz", "precious");
    let mut child = scratch
        .command("sample m.npz -n 3000000 -o old.gz")
        .spawn()
        .unwrap();
    let under_way = |name: &String| {
        name.ends_with(".tmp") && fs::metadata(scratch.path(name)).is_ok_and(|file| file.len() > 0)
    };
    while !scratch.files().iter().any(under_way) {
        assert!(child.try_wait().unwrap().is_none(), "it ended too soon");
        std::thread::sleep(Duration::from_millis(1));
    }
    let kill = format!("kill -{signal} {}", child.id());
    Command::new("sh").args(["-c", &kill]).status().unwrap();
    let status = child.wait().unwrap();
    assert_eq!(scratch.text("old.gz"), "precious");
    (scratch, status)
}

#[test]
fn an_interrupt_leaves_the_old_file_and_nothing_else() {
    let (scratch, status) = signal_during_write("INT");
    assert_eq!(status.code(), Some(130));
    assert_eq!(scratch.files(), ["m.npz", "old.gz"]);
}

#[test]
fn a_kill_leaves_the_old_file() {
    assert_eq!(signal_during_write("KILL").1.code(), None);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = with_model();
    for arguments in [
        "show m.npz",
        "show m.npz --json",
        "sample m.npz -n 100000 -o -",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = scratch.command(arguments);
        let output = command
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
    }
}

#[test]
fn links_and_permissions_survive_a_replacement() {
    let scratch = with_model();
    let mode = |name| {
        fs::metadata(scratch.path(name))
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    scratch.write("private.csv", "old");
    fs::set_permissions(scratch.path("private.csv"), Permissions::from_mode(0o600)).unwrap();
    symlink("private.csv", scratch.path("link.csv")).unwrap();
    let script = "umask 022; $0 show m.npz --edges link.csv && $0 show m.npz --edges new.csv";
    scratch.shell(script).succeeds();
    assert!(scratch.path("link.csv").is_symlink());
    assert_eq!(scratch.text("private.csv"), scratch.text("new.csv"));
    assert_eq!((mode("private.csv"), mode("new.csv")), (0o600, 0o644));
}
