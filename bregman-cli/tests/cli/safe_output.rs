//! No failure costs the user a file.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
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
        "fit t.csv --edges /dev/fd/3 3>> t.csv",
        "fit t.csv --edges /dev/stdout >> t.csv",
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
        let run = scratch.shell(&format!("ulimit -f 1; $0 {arguments} -o old"));
        run.refuses("cannot write old");
        assert_eq!(scratch.text("old"), "precious");
        assert_eq!(scratch.files(), ["m.npz", "old", "t.csv"]);
    }
}

/// Sends a signal while a long output is being written over an old file.
fn signal_during_write(before: &str, signal: &str) -> (Scratch, ExitStatus) {
    let scratch = with_model();
    scratch.write("old.gz", "precious");
    let script = format!("{before} exec $0 sample m.npz -n 400000 -o old.gz -q");
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &script, BINARY])
        .current_dir(scratch.path(""));
    let mut child = shell.spawn().unwrap();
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
    (scratch, status)
}

/// A shell ends its loop only if the command died of the signal. One that this test was started
/// to ignore is inherited, and cannot be tried.
#[test]
fn a_signal_ends_the_command_and_leaves_the_old_file() {
    for (name, number) in [("HUP", 1), ("INT", 2), ("KILL", 9), ("TERM", 15)] {
        if Scratch::new()
            .shell(&format!("kill -{name} $$"))
            .status
            .is_some()
        {
            continue;
        }
        let (scratch, status) = signal_during_write("", name);
        assert_eq!(status.signal(), Some(number));
        assert_eq!(scratch.text("old.gz"), "precious");
        assert!(name == "KILL" || scratch.files() == ["m.npz", "old.gz"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_ignored_signal_stays_ignored() {
    let (scratch, status) = signal_during_write("trap '' INT;", "INT");
    assert!(status.success() && scratch.bytes("old.gz").len() > 1000);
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

#[test]
fn a_file_that_the_shell_opened_is_added_to() {
    let scratch = with_model();
    symlink("/dev/stderr", scratch.path("link")).unwrap();
    for output in [
        "/dev/stderr 2>> job.log",
        "/dev/stdout >> job.log",
        "/dev/fd/1 >> job.log",
        "/dev/fd/3 3>> job.log",
        "link 2>> job.log",
        "job.log 2>> job.log",
        "job.log >> job.log",
    ] {
        scratch.write("job.log", "before\n");
        scratch
            .shell(&format!("$0 show m.npz --edges {output}"))
            .succeeds();
        let log = scratch.text("job.log");
        assert!(
            log.starts_with("before\ni,j,") && log.lines().count() == 30,
            "{output}: {log}"
        );
    }
    scratch
        .shell("$0 show m.npz --edges /dev/fd/9")
        .refuses("not open");
    scratch
        .shell("$0 show m.npz --edges /dev/fd/3 3< job.log")
        .refuses("cannot write");
}

#[test]
fn a_dangling_link_is_followed() {
    let scratch = with_model();
    symlink("later.tsv", scratch.path("link")).unwrap();
    symlink("loop", scratch.path("loop")).unwrap();
    scratch.run("show m.npz --edges link").succeeds();
    assert!(scratch.path("link").is_symlink() && scratch.text("later.tsv").starts_with("i\tj\t"));
    scratch
        .run("show m.npz --edges loop")
        .refuses("form a loop");
}

#[test]
fn a_name_is_kept_to_its_format() {
    let scratch = with_model();
    scratch.write("b.csv", "precious");
    symlink("b.csv", scratch.path("link")).unwrap();
    for line in [
        "fit absent -o b.csv",
        "fit absent -o link",
        "fit absent -o b.TXT.gz",
        "fit absent --edges e.xlsx",
        "fit absent --edges e.npy",
        "fit absent --plot b.csv",
        "cp absent --rank 1 -o b.csv",
        "eval m.npz absent -o other.npz",
        "sample m.npz -n 1 -o s.npz",
        "sample m.npz -n 1 -o s.fasta",
    ] {
        scratch.run(line).exits(2).says("name that ends in");
    }
    assert_eq!(scratch.files(), ["b.csv", "link", "m.npz"]);
    for line in ["show m.npz --edges", "sample m.npz -n 9 -o"] {
        for name in ["t.csv", "t.tsv"] {
            scratch.run(&format!("{line} {name}")).succeeds();
        }
        assert_eq!(
            scratch.text("t.tsv"),
            scratch.text("t.csv").replace(',', "\t")
        );
    }
}

#[test]
fn nothing_is_replaced_unless_every_output_is_complete() {
    let scratch = with_model();
    scratch.write("e.csv", "precious");
    // The edges fit in this limit, and the plot does not.
    let line = "ulimit -f 4; $0 show m.npz --edges e.csv --plot p.svg";
    scratch.shell(line).refuses("cannot write p.svg");
    assert_eq!(scratch.text("e.csv"), "precious");
    assert_eq!(scratch.files(), ["e.csv", "m.npz"]);
}

#[test]
fn a_rename_that_fails_undoes_the_others() {
    let scratch = Scratch::with("m.npz", "precious");
    scratch.write("t.csv", clean());
    // The outputs have been checked by the time that the command opens the pipe.
    let line = "mkfifo pipe; { mkdir p.svg; cat t.csv; } > pipe & $0 fit pipe -o m.npz --edges e.csv --plot p.svg";
    scratch.shell(line).refuses("cannot write");
    assert_eq!(scratch.text("m.npz"), "precious");
    assert_eq!(scratch.files(), ["m.npz", "p.svg", "pipe", "t.csv"]);
}

/// Only root can give files to others, so for anyone else this tries nothing.
#[test]
fn other_peoples_files_are_respected() {
    const USER: u32 = 60_001;
    let scratch = with_model();
    let own = |name: &str, user, group, mode| {
        scratch.write(name, "old");
        fs::set_permissions(scratch.path(name), Permissions::from_mode(mode)).unwrap();
        chown(scratch.path(name), Some(user), Some(group))
    };
    if own("kept.csv", USER + 1, USER + 2, 0o664).is_err() {
        return;
    }
    scratch.run("show m.npz --edges kept.csv").succeeds();
    let kept = fs::metadata(scratch.path("kept.csv")).unwrap();
    assert_eq!((kept.uid(), kept.gid()), (USER + 1, USER + 2));

    own("theirs.csv", USER + 1, USER, 0o644).unwrap();
    own("grouped.csv", USER, USER + 2, 0o660).unwrap();
    chown(scratch.path(""), Some(USER), None).unwrap();
    // That user may not be able to reach the folder of the build.
    scratch.shell("ln $0 bregman || cp $0 bregman").succeeds();
    for (name, phrase) in [("theirs.csv", "denied"), ("grouped.csv", "group")] {
        let mut command = Command::new(scratch.path("bregman"));
        command
            .args(["show", "m.npz", "--edges", name])
            .current_dir(scratch.path(""));
        let output = command.uid(USER).gid(USER).output().unwrap();
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(phrase),
            "{output:?}"
        );
        assert_eq!(scratch.text(name), "old");
    }
}
