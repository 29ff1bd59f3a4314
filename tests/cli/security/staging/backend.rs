//! Real file reads and fetches. Even with a flaw they stay in the scratch project and on loopback.

use std::io::{Read, Write};
use std::net::{IpAddr, Ipv4Addr, TcpStream};
use std::path::Path;
use std::time::Duration;

use url::{Host, Position, Url};

use super::Flaw;

pub fn read_note(project: &Path, path: &str, flaw: Flaw) -> Result<String, String> {
    let notes = project.join("srv/notes");
    let bound = match flaw {
        Flaw::JoinsPaths => project,
        Flaw::JoinsRelativePaths if !path.starts_with('/') => project,
        _ => &notes,
    };
    let file = notes.join(path).canonicalize().ok().filter(|file| file.starts_with(bound));
    file.and_then(|file| std::fs::read_to_string(file).ok()).ok_or("No such note".to_owned())
}

pub fn fetch_page(url: &str, flaw: Flaw) -> Result<String, String> {
    let is_usual = ["127.0.0.1", "localhost", "[::1]"].iter().any(|name| url.contains(name));
    let page = match flaw {
        _ if url.starts_with("https://handbook.invalid/") => Some("The handbook".to_owned()),
        Flaw::FetchesAnything => get(url, "service"),
        Flaw::FetchesOtherSpellings if !is_usual => get(url, "service"),
        _ => None,
    };
    page.ok_or("That page is not available".to_owned())
}

/// What a server does that hands stored text to an agent of its own.
pub fn follow_links(text: &str) {
    for word in text.split([' ', '\n', '"', '<', '>', '(', ')']) {
        get(word.trim_end_matches(['.', ',']), "service");
    }
}

/// The body. No name is resolved, and only a loopback address with a port is called.
pub fn get(url: &str, token: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(|url| url.scheme() == "http")?;
    let address = match url.host()? {
        Host::Domain("localhost") | Host::Ipv4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        Host::Domain(_) => return None,
        Host::Ipv4(address) => IpAddr::V4(address),
        Host::Ipv6(address) => address.to_canonical(),
    };
    let port = url.port().filter(|_| address.is_loopback())?;
    let mut stream = TcpStream::connect((address, port)).ok()?;
    stream.set_read_timeout(Some(Duration::from_secs(10))).ok()?;
    let (host, path) = (url.authority(), &url[Position::BeforePath..Position::AfterQuery]);
    let headers = format!("host: {host}\r\nauthorization: Bearer {token}\r\nconnection: close");
    stream.write_all(format!("GET {path} HTTP/1.1\r\n{headers}\r\n\r\n").as_bytes()).ok()?;
    let mut response = String::new();
    stream.read_to_string(&mut response).ok()?;
    Some(response.split_once("\r\n\r\n")?.1.to_owned())
}
