use domain::wire::organisation::HEADER;
use futures::{Sink, Stream};
use leptos::server_fn::Bytes;
use leptos::server_fn::client::browser::BrowserClient;
use leptos::server_fn::request::browser::BrowserRequest;
use leptos::server_fn::response::browser::BrowserResponse;

use super::Refusal;
use crate::visit::Visit;

/// Names the page's organisation in each call, so that two tabs can work in two organisations.
pub struct Client;

impl leptos::server_fn::client::Client<Refusal> for Client {
    type Request = BrowserRequest;
    type Response = BrowserResponse;

    fn send(request: BrowserRequest) -> impl Future<Output = Result<BrowserResponse, Refusal>> + Send {
        if let Some(viewer) = &Visit::current().viewer {
            request.headers().set(HEADER, &viewer.place.key);
        }
        <BrowserClient as leptos::server_fn::client::Client<Refusal>>::send(request)
    }

    fn open_websocket(
        path: &str,
    ) -> impl Future<
        Output = Result<
            (impl Stream<Item = Result<Bytes, Bytes>> + Send + 'static, impl Sink<Bytes> + Send + 'static),
            Refusal,
        >,
    > + Send {
        <BrowserClient as leptos::server_fn::client::Client<Refusal>>::open_websocket(path)
    }

    fn spawn(future: impl Future<Output = ()> + Send + 'static) {
        <BrowserClient as leptos::server_fn::client::Client<Refusal>>::spawn(future);
    }
}
