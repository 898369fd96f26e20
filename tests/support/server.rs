//! An HTTP server on loopback that serves a folder and logs each request.

use super::sha256;
use base64::prelude::{BASE64_STANDARD, Engine};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

pub const OCI_MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

/// Serves until it is dropped. Files are read at each request, so a test may change them.
pub struct Server {
    address: SocketAddr,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    folder: PathBuf,
    log: Mutex<Vec<String>>,
    /// The `name:password` without which every request is refused.
    required_login: Mutex<Option<String>>,
    logins_seen: Mutex<BTreeSet<String>>,
    stopped: AtomicBool,
}

impl Server {
    /// Serves `folder` on a free port.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new(State { folder: folder.into(), ..State::default() });
        let server = Self { address: listener.local_addr().unwrap(), state: Arc::clone(&state) };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if state.stopped.load(Ordering::SeqCst) {
                    break;
                }
                let state = Arc::clone(&state);
                thread::spawn(move || answer(&stream, &state));
            }
        });
        server
    }

    /// `127.0.0.1:PORT`.
    pub fn host(&self) -> String {
        self.address.to_string()
    }

    /// `http://127.0.0.1:PORT`, with no final slash.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// From now on, refuses each request that lacks this `name:password`.
    pub fn require_login(&self, login: &str) {
        *self.state.required_login.lock().unwrap() = Some(login.into());
    }

    /// Each `name:password` that has been sent to it, once.
    pub fn logins_seen(&self) -> Vec<String> {
        self.state.logins_seen.lock().unwrap().iter().cloned().collect()
    }

    /// The requests so far, each as `GET /path?query`.
    pub fn requests(&self) -> Vec<String> {
        self.state.log.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.state.stopped.store(true, Ordering::SeqCst);
        // Wakes the accepting thread, which then sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

fn answer(mut stream: &TcpStream, state: &State) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    // A client that tries TLS first would wait for ever: its greeting is no line of text.
    if !reader.fill_buf()?.first().is_some_and(u8::is_ascii_uppercase) {
        return stream.write_all(b"HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n");
    }
    let head: Vec<String> = reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut words = head.first().into_iter().flat_map(|line| line.split(' '));
    let (method, target) = (words.next().unwrap_or(""), words.next().unwrap_or(""));
    state.log.lock().unwrap().push(format!("{method} {target}"));

    let login = head.iter().find_map(|line| BASE64_STANDARD.decode(line.strip_prefix("Authorization: Basic ")?).ok());
    let login = login.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    state.logins_seen.lock().unwrap().extend(login.clone());
    if state.required_login.lock().unwrap().as_ref().is_some_and(|required| login.as_ref() != Some(required)) {
        let challenge = "WWW-Authenticate: Basic realm=\"charts\"\r\nContent-Length: 0\r\nConnection: close";
        return stream.write_all(format!("HTTP/1.1 401 Unauthorized\r\n{challenge}\r\n\r\n").as_bytes());
    }

    let path = target.split_once('?').map_or(target, |(path, _)| path);
    let (status, body) = match load(&state.folder, path) {
        Some(body) => ("200 OK", body),
        None => ("404 Not Found", Vec::new()),
    };
    let mut reply = format!(
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Type: {}\r\nContent-Length: {}\r\n",
        content_type(path),
        body.len()
    );
    if path.starts_with("/v2/") {
        reply += &format!("Docker-Content-Digest: sha256:{}\r\n", sha256(&body));
    }
    stream.write_all(format!("{reply}\r\n").as_bytes())?;
    if method != "HEAD" {
        stream.write_all(&body)?;
    }
    Ok(())
}

/// The file at a request's path; a folder gives an empty body.
fn load(folder: &Path, path: &str) -> Option<Vec<u8>> {
    let relative = Path::new(path.trim_start_matches('/'));
    if relative.components().any(|part| part == Component::ParentDir) {
        return None;
    }
    let file = folder.join(relative);
    if file.is_dir() { Some(Vec::new()) } else { fs::read(file).ok() }
}

fn content_type(path: &str) -> &'static str {
    match Path::new(path).extension().and_then(OsStr::to_str) {
        _ if path.starts_with("/v2/") && path.contains("/manifests/") => OCI_MANIFEST,
        Some("gz" | "tgz") => "application/gzip",
        Some("html") => "text/html; charset=utf-8",
        Some("json") => "application/json",
        _ => "application/octet-stream",
    }
}
