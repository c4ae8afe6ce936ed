//! Ports on 127.0.0.1, on which a server can stop and resume listening.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::pin::Pin;
use std::sync::{Arc, Mutex};

use tokio::net::{TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};

use crate::wait::until;

type Serve = dyn Fn(TcpStream) -> Pin<Box<dyn Future<Output = ()> + Send>> + Send + Sync;

/// Closes, with all its connections, when dropped.
pub(crate) struct Port {
    address: SocketAddr,
    serve: Arc<Serve>,
    counts: watch::Sender<Counts>,
    state: Mutex<Option<State>>,
}

enum State {
    Up(JoinHandle<()>),
    /// Bound but not listening, so that connections are refused and no other process gets the port.
    Down(TcpSocket),
}

#[derive(Default)]
struct Counts {
    accepted: usize,
    closed: usize,
}

/// Counts a connection as closed when dropped, even if its task is aborted.
struct Open(watch::Sender<Counts>);

/// A port that stays free until its server binds it, and again while that server is down.
///
/// It is below the range from which the system gives ports to other sockets. Tests that run at the same time take the
/// UDP port of the same number first, and keep it until they exit.
pub(crate) fn free_port() -> u16 {
    let claim = |port: u16| {
        let claim = UdpSocket::bind((Ipv4Addr::LOCALHOST, port)).ok()?;
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok().map(|_| std::mem::forget(claim))
    };
    (20_000..32_000).find(|port| claim(*port).is_some()).expect("a port is free")
}

impl Port {
    pub fn open<F>(serve: impl Fn(TcpStream) -> F + Send + Sync + 'static) -> Self
    where
        F: Future + Send + 'static,
    {
        let socket = bind((Ipv4Addr::LOCALHOST, free_port()).into());
        let port = Self {
            address: socket.local_addr().expect("it is bound"),
            serve: Arc::new(move |stream| {
                let serving = serve(stream);
                Box::pin(async { _ = serving.await })
            }),
            counts: watch::Sender::default(),
            state: Mutex::new(Some(State::Down(socket))),
        };
        port.come_up();
        port
    }

    pub fn number(&self) -> u16 {
        self.address.port()
    }

    pub fn accepted(&self) -> usize {
        self.counts.borrow().accepted
    }

    pub async fn wait_until_unused(&self) {
        until(&self.counts, "connections to close", |counts| counts.closed == counts.accepted).await;
    }

    pub async fn go_down(&self) {
        let up = self.state.lock().unwrap().take_if(|state| matches!(state, State::Up(_)));
        let Some(State::Up(accepting)) = up else { return };
        accepting.abort();
        accepting.await.expect_err("it never ends by itself");
        *self.state.lock().unwrap() = Some(State::Down(bind(self.address)));
        self.wait_until_unused().await;
    }

    pub fn come_up(&self) {
        let mut state = self.state.lock().unwrap();
        let down = state.take_if(|state| matches!(state, State::Down(_)));
        let Some(State::Down(socket)) = down else { return };
        let listener = socket.listen(1024).expect("the port is ours");
        let (serve, counts) = (self.serve.clone(), self.counts.clone());
        *state = Some(State::Up(tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                let (stream, _) = listener.accept().await.expect("a connection can be accepted");
                counts.send_modify(|counts| counts.accepted += 1);
                let (serving, open) = (serve(stream), Open(counts.clone()));
                connections.spawn(async move {
                    serving.await;
                    drop(open);
                });
                while connections.try_join_next().is_some() {}
            }
        })));
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        if let Ok(Some(State::Up(accepting))) = self.state.get_mut() {
            accepting.abort();
        }
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.0.send_modify(|counts| counts.closed += 1);
    }
}

fn bind(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().expect("a socket can be made");
    socket.set_reuseaddr(true).expect("the option exists");
    socket.bind(address).expect("the port is free");
    socket
}
