//! Closes WebSockets in each order, over a pair of connected sockets.

use std::os::unix::net::UnixStream;

use tungstenite::protocol::Role;
use tungstenite::{Message, WebSocket};

fn pair() -> [WebSocket<UnixStream>; 2] {
    let (client, server) = UnixStream::pair().unwrap();
    [(client, Role::Client), (server, Role::Server)].map(|(end, role)| WebSocket::from_raw_socket(end, role, None))
}

#[test]
fn the_client_closes() {
    let [mut client, mut server] = pair();
    client.send(Message::text("hello")).unwrap();
    client.close(None).unwrap();
    while server.read().is_ok() {}
    drop(server);
    while client.read().is_ok() {}
}

#[test]
fn the_server_closes() {
    let [mut client, mut server] = pair();
    server.send(Message::Close(None)).unwrap();
    assert!(client.read().unwrap().is_close());
    client.flush().unwrap();
    while server.read().is_ok() {}
    drop(server);
    assert!(client.read().is_err());
}

#[test]
fn the_peer_vanishes() {
    let [mut client, _] = pair();
    assert!(client.read().is_err());
}
