//! Input far past any real use is refused, and what must stay in does.

use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use base64::prelude::{BASE64_STANDARD, Engine};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::project::{Project, Ran, Runnable};
use crate::scripted::{self, OPEN_ISSUE};
use crate::server::Server;

/// Runs the binary with 1 GiB for its data.
fn capped(project: &Project, arguments: &str) -> Ran {
    let script = format!("ulimit -d 1048576 && exec \"$0\" {arguments}");
    project.program("sh").args(["-c", &script, env!("CARGO_BIN_EXE_spectacles")]).ran()
}

#[test]
fn oversized_yaml_is_refused() {
    let doubling: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    let rows = [
        ("#".repeat(5 << 20), "limit of 4 MiB"),
        (format!("a: {}", "[".repeat(500_000)), "spectacles.yml:1: brackets nest deeper"),
        (format!("a: {}", "{a:\n".repeat(500_000)), "brackets nest deeper"),
        (format!("a:\n{}x", "- ".repeat(200)), "limit"),
        (format!("a0: &a0 [x]\n{doubling}"), "limit"),
        (format!("a: &a [{}]\nb: [{}]", "x,".repeat(1000), "*a,".repeat(1000)), "expands past the limit"),
    ];
    for (config, reason) in rows {
        capped(Project::empty().write("spectacles.yml", config), "cost .").exits(2).says(reason);
    }
}

#[test]
fn a_script_cannot_take_all_the_memory() {
    let rows = [
        // It pauses, so that on a slow machine the time limit does not come first.
        (r#"let f = Fn("f"); loop { f = f.curry(text + "y"); sleep(1.seconds); }"#, "more memory than the limit"),
        (r#"let few = "xxxx"; for n in 0..10 { few += few; } few.replace("x", text);"#, "limit of 16 MiB"),
        (r#"let few = "xxxx"; for n in 0..10 { few += few; } few.replace('x', text);"#, "limit of 16 MiB"),
        (r#"let few = "xxxx"; for n in 0..10 { few += few; } diff::mask(few, "x", text);"#, "limit of 16 MiB"),
        (r#"text.find_all("x");"#, "too large"),
    ];
    for (script, reason) in rows {
        let project = scripted::project(&format!(r#"let text = "x"; for n in 0..23 {{ text += text; }} {script}"#));
        capped(&project, "run s.rhai --sandbox").exits(2).says(reason);
    }
}

fn zipped(names: impl IntoIterator<Item = String>) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    names.into_iter().for_each(|name| zip.start_file(name, stored).unwrap());
    zip.finish().unwrap().into_inner()
}

#[test]
fn oversized_and_escaping_archives_are_refused() {
    // The central directory says how large an entry is, 24 bytes into its record.
    let mut bomb = zipped(["agent-stdio.log".to_owned()]);
    let record = bomb.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    bomb[record + 24..record + 28].copy_from_slice(&(3_u32 << 30).to_le_bytes());
    let rows = [
        (bomb, "limit of 2 GiB"),
        (zipped((0..20_001).map(|n| n.to_string())), "limit of 20000 files"),
        (zipped(["../agent-stdio.log".to_owned()]), "leads out of it"),
        (b"not a zip".to_vec(), "is no zip"),
    ];
    for (bytes, reason) in rows {
        capped(Project::empty().write("run/agent.zip", bytes), "cost run").exits(2).says(reason);
    }
}

/// Serves `answer(path)`, a status line with headers and a body, and reports each request's head.
fn mock(answer: impl Fn(&str, &str) -> (String, &'static str) + Send + 'static) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (seen, heads)) = (format!("http://{}", listener.local_addr().unwrap()), mpsc::channel());
    let own = url.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            let lines: Vec<String> =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let (head, body) = answer(lines[0].split(' ').nth(1).unwrap(), &own);
            seen.send(lines.join("\n")).unwrap();
            write!(stream, "HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
                .unwrap();
        }
    });
    (url, heads)
}

#[test]
fn the_token_follows_no_link_or_redirect_to_another_host() {
    const RUN: &str =
        r#"{"id":1,"status":"completed","created_at":"2026-01-01T00:00:00Z","updated_at":"2026-01-01T00:00:00Z"}"#;
    const JOBS: &str = r#"{"jobs":[{"id":1,"name":"agent","conclusion":"success"}]}"#;
    for (lure, exit, visits) in [("moved", 3, 0), ("link", 3, 0), ("download", 0, 2)] {
        let (other, heads) = mock(|path, own| match path {
            "/first" => (format!("302 Found\r\nlocation: {own}/second"), ""),
            _ => ("200 OK".to_owned(), ""),
        });
        let (api, _heads) =
            mock(move |path, _| match (path.split('?').next().unwrap().rsplit('/').next().unwrap(), lure) {
                ("1", "moved") => (format!("301 Moved\r\nlocation: {other}/first"), ""),
                ("1", _) => ("200 OK".to_owned(), RUN),
                ("jobs", "link") => (format!("200 OK\r\nlink: <{other}/first>; rel=\"next\""), JOBS),
                ("jobs", _) => ("200 OK".to_owned(), JOBS),
                ("artifacts", _) => ("200 OK".to_owned(), r#"{"artifacts":[{"id":2,"name":"agent"}]}"#),
                _ => (format!("302 Found\r\nlocation: {other}/first"), ""),
            });
        let project = Project::empty();
        let mut command = project.command(&format!("cost {api}/a/b/actions/runs/1 --api-url {api}"));
        command.env("SPECTACLES_TOKEN", "dummy-token").ran().exits(exit);
        let heads: Vec<String> = heads.try_iter().collect();
        assert_eq!(heads.len(), visits, "{lure}");
        assert!(heads.iter().all(|head| !head.contains("dummy-token")), "{heads:?}");
    }
}

#[test]
fn planted_secrets_reach_no_stream_file_or_comment() {
    let (server, other) = (Server::start(&["--no-pipeline"]), "admin-token/and+more");
    let token = server.token("admin");
    let planted = [
        token.clone(),
        format!("{token}/and+more"),
        BASE64_STANDARD.encode(&token),
        "admin-token%2Fand%2Bmore".to_owned(),
    ];
    let text = planted.join(" ");
    let project = scripted::project(&format!(
        r#"{OPEN_ISSUE} let text = "{text}"; print(text); issue.comment(text); github::open_issue(#{{ title: text, body: text }});
           soft(|| expect_eq(text, "", text)); phase(text, || wait_for(text, 5.seconds, || issue.comments == []));"#
    ));
    let ran = scripted::staged(&project, &server, "-vv --output result.json").env("GH_TOKEN", other).ran().exits(1);

    let tag =
        server.get("/repos/sandbox/staging/git/matching-refs/tags")[0]["object"]["sha"].as_str().unwrap().to_owned();
    let evidence = ["result", "issues"].map(|name| {
        let file = server.get(&format!("/repos/sandbox/staging/contents/spectacles-evidence/{name}.json?ref={tag}"));
        String::from_utf8(BASE64_STANDARD.decode(file["content"].as_str().unwrap().replace('\n', "")).unwrap()).unwrap()
    });
    let posted = ["issues?state=all", "issues/1/comments"]
        .map(|path| server.get(&format!("/repos/sandbox/staging/{path}")).to_string());
    for said in [ran.stdout, ran.stderr, project.read("result.json")].iter().chain(&evidence).chain(&posted) {
        assert!(said.contains("***"), "{said}");
        assert!(!said.contains("and+more") && planted.iter().all(|secret| !said.contains(secret)), "{said}");
    }
}
