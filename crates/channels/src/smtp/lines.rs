//! The stream that lettre talks through. It hands over replies one bounded line of UTF-8 at a time:
//! lettre would buffer an endless line whole, and fail on the GBK that some Chinese servers answer in.

use std::fmt::Debug;
use std::io::{self, Cursor, ErrorKind};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};

use lettre::transport::smtp::client::AsyncTokioStream;
use tokio::io::{AsyncBufRead, AsyncRead, AsyncWrite, BufReader, ReadBuf};

/// Eight times what RFC 5321 allows.
const LONGEST_LINE: usize = 4096;
/// lettre refuses a line of more than 1,000 bytes.
const LONGEST_PASSED_ON: usize = 900;
/// lettre parses a reply from its start after each line. The longest real ones, to `EHLO`, have a few dozen.
const MOST_LINES_IN_A_REPLY: usize = 200;

/// What lettre does not tell.
#[derive(Debug, Default)]
pub(super) struct Seen {
    pub pipelining: AtomicBool,
    /// Some of the last write has not left.
    pub writing: AtomicBool,
}

#[derive(Debug)]
pub(super) struct Lines<S> {
    stream: BufReader<S>,
    arriving: Vec<u8>,
    whole: Cursor<String>,
    /// How many lines in a row have said that the reply goes on.
    continued: usize,
    seen: Arc<Seen>,
}

impl<S: AsyncRead + Unpin> Lines<S> {
    /// `preface` is read before anything from the stream.
    pub fn new(stream: S, preface: &str, seen: Arc<Seen>) -> Self {
        let whole = Cursor::new(preface.to_owned());
        Self { stream: BufReader::new(stream), arriving: Vec::new(), whole, continued: 0, seen }
    }

    fn poll_line(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<String>> {
        while !self.arriving.ends_with(b"\n") {
            let bytes = ready!(Pin::new(&mut self.stream).poll_fill_buf(cx))?;
            let Some(piece) = bytes.split_inclusive(|&byte| byte == b'\n').next() else {
                return Poll::Ready(Err(ErrorKind::UnexpectedEof.into()));
            };
            self.arriving.extend(piece);
            let length = piece.len();
            Pin::new(&mut self.stream).consume(length);
            if self.arriving.len() > LONGEST_LINE {
                return Poll::Ready(Err(io::Error::other("reply line too long")));
            }
        }
        self.continued = if self.arriving.get(3) == Some(&b'-') { self.continued + 1 } else { 0 };
        if self.continued >= MOST_LINES_IN_A_REPLY {
            return Poll::Ready(Err(io::Error::other("reply too long")));
        }
        let text = String::from_utf8_lossy(&self.arriving);
        let text = text[..text.floor_char_boundary(LONGEST_PASSED_ON)].trim_end();
        if text.get(4..).is_some_and(|keyword| keyword.eq_ignore_ascii_case("PIPELINING")) {
            self.seen.pipelining.store(true, Relaxed);
        }
        // lettre needs the space after a bare code.
        let line = format!("{text:<4}\r\n");
        self.arriving.clear();
        Poll::Ready(Ok(line))
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Lines<S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        if self.whole.position() == self.whole.get_ref().len() as u64 {
            self.whole = Cursor::new(ready!(self.poll_line(cx))?);
        }
        Pin::new(&mut self.whole).poll_read(cx, buffer)
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncWrite for Lines<S> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.seen.writing.store(true, Relaxed);
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.stream).poll_flush(cx))?;
        self.seen.writing.store(false, Relaxed);
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

impl<S: AsyncRead + AsyncWrite + Debug + Send + Sync + Unpin> AsyncTokioStream for Lines<S> {
    fn peer_addr(&self) -> io::Result<SocketAddr> {
        Err(ErrorKind::Unsupported.into())
    }
}
