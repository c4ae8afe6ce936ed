use leptos::prelude::*;
use serde::{Deserialize, Serialize};

/// A QR code as an SVG path. Only the server encodes one, which keeps the encoder out of the bundle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Qr {
    side: usize,
    path: String,
}

impl Qr {
    /// `None` if the text is too long.
    #[cfg(feature = "ssr")]
    pub fn of(text: &str) -> Option<Self> {
        /// The blank border that a scanner needs, in modules (the code's small squares).
        const QUIET_ZONE: usize = 4;
        let code = qrcode::QrCode::new(text).ok()?;
        let (width, modules) = (code.width(), code.to_colors().into_iter().enumerate());
        let dark = modules.filter(|(_, colour)| *colour == qrcode::Color::Dark);
        let square = |(at, _)| format!("M{} {}h1v1h-1z", at % width + QUIET_ZONE, at / width + QUIET_ZONE);
        Some(Self { side: width + 2 * QUIET_ZONE, path: dark.map(square).collect() })
    }

    pub fn view(self, label: String) -> AnyView {
        let frame = format!("0 0 {0} {0}", self.side);
        view! { <svg class="qr" viewBox=frame role="img" aria-label=label><path d=self.path /></svg> }.into_any()
    }
}
