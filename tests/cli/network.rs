//! The variables that choose whom to trust and which proxy to use.

use std::sync::Arc;

use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use crate::support::{Loopback, Mcp, Project, Response};

/// Puts TLS in front of `server`. Returns the URL and the certificate.
fn behind_tls(server: &Loopback, runtime: &Runtime) -> (String, String) {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    // ring is the only provider that the project builds.
    #[expect(deprecated)]
    let config = ServerConfig::builder().with_no_client_auth();
    let config = config.with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap();
    let acceptor = TlsAcceptor::from(Arc::new(config));
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("https://{}/mcp", listener.local_addr().unwrap());
    let behind = server.origin.replace("http://", "");
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (handshake, behind) = (acceptor.accept(stream), behind.clone());
            tokio::spawn(async move {
                let (mut front, mut back) = (handshake.await?, TcpStream::connect(behind).await?);
                tokio::io::copy_bidirectional(&mut front, &mut back).await
            });
        }
    });
    (url, identity.cert.pem())
}

#[test]
fn a_private_certificate_is_trusted_only_when_a_variable_names_it() {
    let (server, runtime) = (Mcp::sound().serve(), Runtime::new().unwrap());
    let (url, certificate) = behind_tls(&server, &runtime);
    let run = |name, value| {
        let project = Project::new().with_file("trusted/ca.pem", &certificate);
        project.with_variable(name, value).run(&[&url, "--json"])
    };
    run("UNRELATED", "trusted").exits(2);
    run("SSL_CERT_FILE", "gone.pem").exits(2).complains("SSL_CERT_FILE");
    assert!(server.requests().is_empty());
    for (name, value) in [("SSL_CERT_FILE", "trusted/ca.pem"), ("SSL_CERT_DIR", "trusted")] {
        assert_eq!(run(name, value).exits(0).verdict("security_tls_enabled"), "pass", "{name}");
    }
}

#[test]
fn proxies_are_used_except_for_loopback_and_no_proxy() {
    let is_proxied = |scheme: &str, host: &str, variable: &str, no_proxy: &str| {
        let [server, proxy] = [(); 2].map(|()| Loopback::serve(|_| Response::empty(404)));
        let url = server.url().replace("http://127.0.0.1", &format!("{scheme}://{host}"));
        let project = Project::new().with_variable(variable, &proxy.origin);
        project.with_variable("NO_PROXY", no_proxy).run(&[&url]).exits(2);
        assert_ne!(server.requests().is_empty(), proxy.requests().is_empty());
        server.requests().is_empty()
    };
    // This address leads to the test's own server, yet is not loopback.
    let remote = "0.0.0.0";
    assert!(is_proxied("http", remote, "HTTP_PROXY", ""));
    assert!(is_proxied("http", remote, "ALL_PROXY", ""));
    assert!(is_proxied("https", remote, "HTTPS_PROXY", ""));
    assert!(!is_proxied("http", remote, "HTTP_PROXY", remote));
    assert!(!is_proxied("http", "127.0.0.1", "HTTP_PROXY", ""));
}
