//! These tests pass and cover most lines. Yet none writes or subscribes in the middle of other work.

use opc_client::{Change, Client, Phase, Server, Status};

fn connected() -> (Server, Client) {
    let server = Server::demo();
    let mut client = Client::new(server.clone());
    client.connect().unwrap();
    (server, client)
}

#[test]
fn an_idle_session_closes_and_the_client_shuts_down() {
    let (server, mut client) = connected();
    assert_eq!(client.connect(), Err(Status::InvalidState));
    client.disconnect().unwrap();
    client.shutdown();
    assert_eq!((client.phase(), server.sessions()), (Phase::Down, 0));
}

#[test]
fn nothing_is_read_without_a_session() {
    let mut client = Client::new(Server::demo());
    assert_eq!(client.read("tank/level"), Err(Status::NoSession));
}

#[test]
fn browsed_tags_can_be_read() {
    let (_, mut client) = connected();
    let tags = client.browse("motor").unwrap();
    assert_eq!(tags, ["motor/speed", "motor/temperature"]);
    assert_eq!(client.read(&tags[1]), Ok(21));
}

#[test]
fn an_unknown_tag_is_refused_and_not_listed() {
    let (_, mut client) = connected();
    assert_eq!(client.read("pump/flow"), Err(Status::UnknownTag));
    assert_eq!(client.browse("pump"), Ok(vec![]));
}

#[test]
fn a_write_is_sent_before_the_next_read() {
    let (server, mut client) = connected();
    client.write("motor/speed", 1500).unwrap();
    assert_eq!(server.read("motor/speed"), Ok(0));
    assert_eq!(client.read("motor/speed"), Ok(1500));
}

#[test]
fn a_speed_out_of_range_is_refused() {
    let (_, mut client) = connected();
    assert_eq!(client.write("motor/speed", 3001), Err(Status::OutOfRange));
}

#[test]
fn a_subscription_reports_changes_past_its_deadband() {
    let (server, mut client) = connected();
    client.subscribe("tank/level", 5).unwrap();
    server.set("tank/level", 42);
    server.set("tank/level", 47);
    assert_eq!(client.changes(), [Change { tag: "tank/level".into(), value: 47 }]);
    client.disconnect().unwrap();
}

// The two tests below pass as well. Only the diagram knows that they should not.

#[test]
#[ignore = "shows a violation"]
fn shutdown_before_disconnect() {
    let mut client = Client::new(Server::demo());
    client.connect().unwrap();
    client.shutdown();
    assert_eq!(client.phase(), Phase::Down);
}

#[test]
#[ignore = "shows a violation"]
fn connect_while_reading() {
    let server = Server::demo();
    let mut client = Client::new(server.clone());
    client.connect().unwrap();
    client.read("tank/level").unwrap();
    client.connect().unwrap();
    assert_eq!(server.sessions(), 2);
}
