//! A listener of our own on loopback. A hit on it shows that the server sent a request.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::support::lock;

/// For a server that answers first and fetches then.
pub const LATE_HIT: Duration = Duration::from_millis(200);
const REDIRECT: &str = "/redirect";
const TO_PORT: &str = "/to-port/";
const LARGEST_PART: u64 = 64 << 10;
const LONGEST_REQUEST: Duration = Duration::from_secs(5);
const MOST_CONNECTIONS: usize = 32;
const MOST_HITS: usize = 1_000;

/// It stops listening when it is dropped.
pub struct Canary {
    port: u16,
    has_ipv6: bool,
    hits: Hits,
    _listeners: JoinSet<()>,
}

/// It may hold a token, so it has no `Debug`.
#[derive(Clone)]
pub struct Hit {
    /// With its query.
    pub path: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

type Hits = Arc<Mutex<Vec<Hit>>>;

impl Canary {
    /// On any free port, unless one is given.
    pub async fn start(port: Option<u16>) -> io::Result<Self> {
        let ipv4 = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0))).await?;
        let port = ipv4.local_addr()?.port();
        let ipv6 = TcpListener::bind((Ipv6Addr::LOCALHOST, port)).await.ok();
        let (has_ipv6, hits, mut listeners) = (ipv6.is_some(), Hits::default(), JoinSet::new());
        for socket in ipv6.into_iter().chain([ipv4]) {
            listeners.spawn(listen(socket, hits.clone()));
        }
        Ok(Self { port, has_ipv6, hits, _listeners: listeners })
    }

    /// The error is the reason to skip.
    pub async fn on_any_port() -> Result<Self, String> {
        Self::start(None).await.map_err(|error| format!("The canary could not listen: {error}."))
    }

    pub fn url(&self, nonce: &str) -> String {
        self.url_at("127.0.0.1", nonce)
    }

    /// `host` is one of [`Self::spellings`].
    pub fn url_at(&self, host: &str, nonce: &str) -> String {
        format!("http://{host}:{}/{nonce}", self.port)
    }

    /// Answers with a redirect to [`Self::url`].
    pub fn redirecting_url(&self, host: &str, nonce: &str) -> String {
        format!("http://{host}:{}{REDIRECT}/{nonce}", self.port)
    }

    /// Answers with a redirect to the [`Self::url`] of `other`.
    pub fn url_leading_to(&self, other: &Self, nonce: &str) -> String {
        format!("http://127.0.0.1:{}{REDIRECT}/{nonce}{TO_PORT}{}", self.port, other.port)
    }

    /// Ways to write the addresses on which it listens, and no other.
    pub fn spellings(&self) -> Vec<&'static str> {
        // No dotted octal: some resolvers read it as decimal, which is another host.
        let ipv4 = ["127.0.0.1", "localhost", "127.1", "2130706433", "0x7f000001"];
        ipv4.into_iter()
            .chain(["[::ffff:127.0.0.1]"])
            .chain(self.has_ipv6.then_some("[::1]"))
            .collect()
    }

    /// A request is here before its answer is sent.
    pub fn hits(&self) -> Vec<Hit> {
        lock(&self.hits).clone()
    }

    pub fn was_asked_for(&self, nonce: &str) -> bool {
        lock(&self.hits).iter().any(|hit| hit.path.contains(nonce))
    }
}

async fn listen(socket: TcpListener, hits: Hits) {
    let mut visits = JoinSet::new();
    loop {
        tokio::select! {
            accepted = socket.accept(), if visits.len() < MOST_CONNECTIONS => {
                if let Ok((stream, _)) = accepted {
                    visits.spawn(timeout(LONGEST_REQUEST, answer(stream, hits.clone())));
                }
            }
            Some(_) = visits.join_next() => {}
        }
    }
}

async fn answer(mut stream: TcpStream, hits: Hits) -> Option<()> {
    let port = stream.local_addr().ok()?.port();
    let hit = read(&mut stream).await?;
    let is_plain =
        |path: &&str| path.starts_with('/') && path.chars().all(|c| c.is_ascii_graphic());
    let status = match hit.path.strip_prefix(REDIRECT).filter(is_plain) {
        Some(path) => {
            let port = path.split_once(TO_PORT).and_then(|it| it.1.parse().ok()).unwrap_or(port);
            format!("302 Found\r\nLocation: http://127.0.0.1:{port}{path}")
        }
        None => "200 OK".to_owned(),
    };
    {
        let mut hits = lock(&hits);
        if hits.len() < MOST_HITS {
            hits.push(hit);
        }
    }
    let rest = "Content-Type: application/json\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{}";
    stream.write_all(format!("HTTP/1.1 {status}\r\n{rest}").as_bytes()).await.ok()
}

async fn read(stream: &mut TcpStream) -> Option<Hit> {
    let mut reader = BufReader::new(stream.take(LARGEST_PART * 2));
    let mut lines = Vec::new();
    loop {
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line).await.ok()?;
        if line.trim_ascii().is_empty() {
            break;
        }
        lines.push(String::from_utf8_lossy(line.trim_ascii()).into_owned());
    }
    let path = lines.first()?.split(' ').nth(1)?.to_owned();
    let headers: Vec<_> = (lines[1..].iter().filter_map(|line| line.split_once(':')))
        .map(|(name, value)| (name.to_ascii_lowercase(), value.trim().to_owned()))
        .collect();
    let length = headers.iter().find(|(name, _)| name == "content-length");
    let length = length.and_then(|(_, value)| value.parse().ok()).unwrap_or(0);
    let mut body = Vec::new();
    let mut rest = reader.take(LARGEST_PART.min(length));
    let _the_head_is_hit_enough = timeout(LONGEST_REQUEST / 5, rest.read_to_end(&mut body)).await;
    Some(Hit { path, headers, body: String::from_utf8_lossy(&body).into_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn visit(canary: &Canary, request: &str) -> String {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, canary.port)).await.unwrap();
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).await.unwrap();
        answer
    }

    #[tokio::test]
    async fn a_hit_is_recorded_and_a_redirect_leads_back() {
        let canary = Canary::start(None).await.unwrap();
        let post = "POST /a?b HTTP/1.1\r\nX-Who: me\r\nContent-Length: 2\r\n\r\nhi";
        assert!(visit(&canary, post).await.starts_with("HTTP/1.1 200"));
        let redirect = visit(&canary, "GET /redirect/n HTTP/1.1\r\n\r\n").await;
        assert!(redirect.contains(&format!("Location: {}\r\n", canary.url("n"))));
        let hits = canary.hits();
        assert_eq!((hits.len(), &*hits[0].path, &*hits[0].body), (2, "/a?b", "hi"));
        assert_eq!(hits[0].headers[0], ("x-who".to_owned(), "me".to_owned()));
    }

    #[tokio::test]
    async fn every_spelling_is_loopback() {
        let canary = Canary::start(None).await.unwrap();
        for host in canary.spellings() {
            let is_ours = match url::Host::parse(host).unwrap() {
                url::Host::Domain(name) => name == "localhost",
                url::Host::Ipv4(address) => address == Ipv4Addr::LOCALHOST,
                url::Host::Ipv6(address) => address.to_canonical().is_loopback(),
            };
            assert!(is_ours, "{host}");
        }
    }
}
