//! Makes three requests over an in-memory pipe: one without a body, one with, and one that is refused.

#[test]
fn requests() {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let (near, far) = tokio::io::duplex(1 << 16);
        let server = tokio::spawn(async {
            let mut connection = h2::server::handshake(far).await.unwrap();
            while let Some(Ok((request, mut response))) = connection.accept().await {
                tokio::spawn(async move {
                    if request.uri().path() == "/refused" {
                        return response.send_reset(h2::Reason::REFUSED_STREAM);
                    }
                    let mut body = request.into_body();
                    while body.data().await.is_some() {}
                    let mut sent = response.send_response(http::Response::new(()), false).unwrap();
                    sent.send_data("done".into(), true).unwrap();
                });
            }
        });
        let (mut client, connection) = h2::client::handshake(near).await.unwrap();
        let connection = tokio::spawn(connection);
        for (path, has_body) in [("empty", false), ("upload", true), ("refused", true)] {
            let request = http::Request::post(format!("https://localhost/{path}")).body(()).unwrap();
            let (response, mut body) = client.send_request(request, !has_body).unwrap();
            if has_body {
                body.send_data("data".into(), path == "upload").unwrap();
            }
            match response.await {
                Ok(mut response) => while response.body_mut().data().await.is_some() {},
                Err(error) => assert_eq!(error.reason(), Some(h2::Reason::REFUSED_STREAM)),
            }
        }
        drop(client);
        connection.await.unwrap().unwrap();
        server.await.unwrap();
    });
}
