use crate::FileId;

request! {
    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct Upload {
        /// The name that readers see. Its ending gives the media type.
        pub name: String,
    }
}

answer! {
    pub struct File {
        pub id: FileId,
        pub name: String,
        pub media_type: String,
        /// In bytes.
        pub size: u64,
    }
}

impl File {
    pub fn size_in_words(&self) -> String {
        match self.size.div_ceil(1024) {
            kilobytes @ ..1024 => format!("{kilobytes} KB"),
            kilobytes => format!("{:.1} MB", kilobytes as f64 / 1024.0),
        }
    }
}
