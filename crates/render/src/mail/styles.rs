//! Opening tags with inlined styles, so that a Markdown mail never needs to be parsed as HTML.

use super::colour::Colour;

const CSS: &str = include_str!("../../../../templates/mail/content.css");
/// One of each element. Each `id` is the name of a field of [`Styles`].
const SAMPLE_HTML: &str = r#"<p id="p"></p><h1 id="h1"></h1><h2 id="h2"></h2><h3 id="h3"></h3>
<blockquote id="quote"></blockquote><pre id="pre"></pre><code id="code"></code><hr id="rule">
<ul id="ul"><li id="li"></li></ul><ol id="ol"></ol><img id="image"><a id="link"></a>
<a id="button" class="button"></a><a id="footer_link" class="quiet"></a>
<table id="table"><tr><th id="th"></th><td id="td"></td></tr></table>"#;

macro_rules! styles {
    ($($element:ident),*) => {
        /// Each tag lacks its closing `>`, so that attributes can follow.
        pub struct Styles {
            $(pub $element: String,)*
            /// The default CSS for an HTML mail. The author styles everything else.
            pub html_defaults: String,
        }

        impl Styles {
            /// The tags with no styles.
            pub fn plain() -> Self {
                Self { $($element: opening_tag(SAMPLE_HTML, stringify!($element)),)* html_defaults: String::new() }
            }

            pub fn new(accent: Colour) -> Self {
                let page = format!("<style>{}</style>{SAMPLE_HTML}", accent.apply_to(CSS));
                let page = css_inline::inline(&page).expect("the content's CSS is sound");
                Self {
                    $($element: opening_tag(&page, stringify!($element)),)*
                    html_defaults: accent.apply_to("a { color: var(--link) } img { max-width: 100% } [hidden] { display: none }"),
                }
            }
        }
    };
}

styles!(p, h1, h2, h3, quote, pre, code, rule, ul, ol, li, image, link, button, footer_link, table, th, td);

fn opening_tag(page: &str, id: &str) -> String {
    let id = format!(" id=\"{id}\"");
    let tag = page.split(['<', '>']).find(|tag| tag.contains(&id));
    format!("<{}", tag.expect("the specimen has every element").replace(&id, ""))
}
