//! Accepts connections, up to a limit. At the limit, the connections with the oldest last request are closed, so
//! slow and idle clients cannot block new clients.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use axum::http::HeaderValue;
use axum::http::header::{CONTENT_TYPE, STRICT_TRANSPORT_SECURITY};
use axum::serve::Listener;
use futures::TryFutureExt;
use hyper::body::Incoming;
use hyper_util::rt::{TokioIo, TokioTimer};
use ipnet::IpNet;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::{AbortHandle, Id, JoinSet};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use super::proxy;
use super::tls::TlsAcceptor;

/// The timeout for request headers, and so also between requests. Longer than proxies keep an idle connection.
const HEAD_WITHIN: Duration = Duration::from_secs(75);
const HEAD_BYTES: usize = 32 * 1024;
const BACKLOG: u32 = 4_096;
/// File descriptors reserved for the database, the providers and the log.
const OTHER_FILES: u64 = 512;
/// One connection in 16 is closed at a time, so that the search for idle connections runs rarely.
const CLOSED_AT_ONCE: usize = 16;
/// Streams have a limit of their own, and are never closed to make room.
const STREAMING: u64 = u64::MAX;

/// How many of the wanted connections the limit on open files allows.
pub fn allowed(wanted: u32) -> usize {
    let needed = u64::from(wanted) + OTHER_FILES;
    let files = rlimit::increase_nofile_limit(needed).unwrap_or(needed).min(needed);
    let allowed = files.saturating_sub(OTHER_FILES).max(files / 2).min(wanted.into());
    if allowed < wanted.into() {
        tracing::warn!("the limit on open files allows only {allowed} connections: raise it to {needed}");
    }
    allowed as usize
}

pub async fn listen(address: &str) -> std::io::Result<TcpListener> {
    let address = tokio::net::lookup_host(address).await?.next().ok_or(std::io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// When a connection's latest request began, in microseconds since the server started.
struct Activity {
    start: Instant,
    latest: AtomicU64,
}

impl Activity {
    fn touch(&self) {
        self.latest.store(self.start.elapsed().as_micros() as u64, Ordering::Relaxed);
    }
}

struct Site {
    routes: Router,
    proxies: Vec<IpNet>,
    tls: Option<TlsAcceptor>,
}

type Open = HashMap<Id, (AbortHandle, Arc<Activity>)>;

/// After `stop` is cancelled, returns when the requests in progress have finished.
// Boxed, so that it is compiled here and not in the binary's crate, which is less optimised.
#[async_recursion::async_recursion]
pub async fn serve(
    mut listener: TcpListener,
    routes: Router,
    proxies: Vec<IpNet>,
    tls: Option<TlsAcceptor>,
    most: usize,
    stop: CancellationToken,
) {
    // Builds the handlers now, and not for each request.
    let site = Arc::new(Site { routes: routes.with_state(()), proxies, tls });
    let (start, mut tasks, mut open) = (Instant::now(), JoinSet::new(), Open::new());
    loop {
        tokio::select! {
            biased;
            () = stop.cancelled() => break,
            Some(ended) = tasks.join_next_with_id() => {
                open.remove(&ended.map_or_else(|end| end.id(), |(id, ())| id));
            }
            (stream, peer) = Listener::accept(&mut listener), if tasks.len() <= most => {
                if open.len() >= most {
                    make_room(&mut open);
                }
                let activity = Arc::new(Activity { start, latest: AtomicU64::default() });
                activity.touch();
                let task = tasks.spawn(connect(stream, peer, site.clone(), activity.clone(), stop.child_token()));
                open.insert(task.id(), (task, activity));
            }
        }
    }
    drop(listener);
    while tasks.join_next().await.is_some() {}
}

fn make_room(open: &mut Open) {
    let ages = open.iter().map(|(id, (_, activity))| (activity.latest.load(Ordering::Relaxed), *id));
    let mut ages: Vec<(u64, Id)> = ages.filter(|(latest, _)| *latest != STREAMING).collect();
    ages.sort_unstable_by_key(|(latest, _)| *latest);
    ages.truncate(open.len().div_ceil(CLOSED_AT_ONCE));
    tracing::warn!(closed = ages.len(), "at BELFRY_MAX_CONNECTIONS, the connections idle for longest were closed");
    ages.iter().filter_map(|(_, id)| open.remove(id)).for_each(|(task, _)| task.abort());
}

async fn connect(
    socket: TcpStream,
    peer: SocketAddr,
    site: Arc<Site>,
    activity: Arc<Activity>,
    stop: CancellationToken,
) {
    socket.set_nodelay(true).ok();
    let Some(tls) = &site.tls else { return answer_requests(socket, peer, site, activity, stop).await };
    // Boxed, so that a plain connection does not carry the memory of a TLS one.
    let handshake = Box::pin(tokio::time::timeout(HEAD_WITHIN, tls.accept(socket)));
    if let Some(Ok(Ok(socket))) = stop.run_until_cancelled(handshake).await {
        answer_requests(Box::new(socket), peer, site, activity, stop).await;
    }
}

async fn answer_requests(
    socket: impl AsyncRead + AsyncWrite + Unpin,
    peer: SocketAddr,
    site: Arc<Site>,
    activity: Arc<Activity>,
    stop: CancellationToken,
) {
    let service = hyper::service::service_fn(|mut request: Request<Incoming>| {
        activity.touch();
        let client = proxy::client(peer.ip(), request.headers(), &site.proxies);
        request.extensions_mut().insert(ConnectInfo(SocketAddr::new(client, peer.port())));
        site.routes.clone().oneshot(request).map_ok(|mut response| {
            if site.tls.is_some() {
                response
                    .headers_mut()
                    .insert(STRICT_TRANSPORT_SECURITY, HeaderValue::from_static("max-age=31536000; includeSubDomains"));
            }
            if response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "text/event-stream") {
                activity.latest.store(STREAMING, Ordering::Relaxed);
            }
            response
        })
    });
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_WITHIN).max_buf_size(HEAD_BYTES).max_header_size(HEAD_BYTES);
    let mut connection = pin!(http.serve_connection(TokioIo::new(socket), service));
    // An error means that the client has gone, or does not speak HTTP.
    if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        _ = connection.await;
    }
}
