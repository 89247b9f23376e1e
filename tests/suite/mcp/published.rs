//! Servers that others wrote. `.ci/run` installs them, and puts them on the `PATH`.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use super::{Rig, text_of};
use crate::support::program::eventually;
use crate::support::{assert_has, pictures};

fn running(command: &str) -> Rig {
    Rig::with_config(&format!(
        "[mcp.fake]\ncommand = '{command}'\nstart-timeout = 120"
    ))
}

#[test]
#[ignore = "needs mcp-server-time"]
fn the_time_server_converts_a_time_and_refuses_a_wrong_zone() {
    let rig = running("mcp-server-time --local-timezone UTC");

    rig.ask(
        r#"#use fake__convert_time {"source_timezone":"UTC","time":"12:00","target_timezone":"Asia/Tokyo"}
           #use fake__get_current_time {"timezone":"Nowhere/Land"}"#,
    );

    let results = rig.last_results();
    assert_eq!(
        rig.offered(),
        ["fake__convert_time", "fake__get_current_time"]
    );
    assert_has(&text_of(&results[0]), "T21:00:00+09:00");
    assert_eq!(results[1]["is_error"], true);
}

#[test]
#[ignore = "needs @modelcontextprotocol/server-filesystem"]
fn the_file_server_reads_text_and_images_and_writes() {
    let rig = running("mcp-server-filesystem .");
    let png = pictures::png(20, 10, 30);
    rig.home.write("notes.txt", "größe\n");
    rig.home.write("picture.png", &png);

    rig.ask(
        r#"#use fake__read_text_file {"path":"notes.txt"}
           #use fake__read_media_file {"path":"picture.png"}
           #use fake__write_file {"path":"new.txt","content":"written"}
           #use fake__read_text_file {"path":"missing.txt"}"#,
    );

    let results = rig.last_results();
    assert_eq!(text_of(&results[0]), "größe\n");
    assert_eq!(
        results[1]["content"],
        Value::from([pictures::image("image/png", &png)])
    );
    assert_eq!(rig.home.read("new.txt"), "written");
    assert_eq!(results[3]["is_error"], true);
}

fn try_everything(rig: &Rig) {
    rig.ask(
        r#"#use fake__get-sum {"a":2,"b":3}
           #use fake__get-tiny-image {}
           #use fake__get-structured-content {"location":"Chicago"}
           #use fake__get-resource-links {"count":2}
           #use fake__trigger-long-running-operation {"duration":1,"steps":2}
           #use fake__get-sum {"a":"two"}"#,
    );

    let results = rig.last_results();
    assert_has(&text_of(&results[0]), "5");
    assert_eq!(
        results[1]["content"][1]["source"]["media_type"],
        "image/png"
    );
    let weather: Value = serde_json::from_str(&text_of(&results[2])).unwrap();
    assert!(weather["temperature"].is_number());
    assert_has(&text_of(&results[3]), "Link: ");
    assert_has(&text_of(&results[4]), "completed");
    assert_eq!(results[5]["is_error"], true);
}

#[test]
#[ignore = "needs @modelcontextprotocol/server-everything"]
fn every_kind_of_result_comes_over_standard_streams() {
    try_everything(&running("mcp-server-everything stdio"));
}

struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs @modelcontextprotocol/server-everything"]
fn every_kind_of_result_comes_over_http() {
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let server = Command::new("mcp-server-everything")
        .arg("streamableHttp")
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("PORT", address.port().to_string())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    let _server = KillOnDrop(server.unwrap());
    assert!(eventually(|| TcpStream::connect(address).is_ok()));

    try_everything(&Rig::with_config(&format!(
        "[mcp.fake]\nurl = 'http://{address}/mcp'"
    )));
}
