//! From HTTP exchanges to conversations. Captures, cassettes and the tap all come through here.

mod answer;
mod decompress;
mod event_stream;
pub mod recorded;
mod response;
mod route;
pub mod side_request;
mod threader;

pub use decompress::Decompressor;
pub use response::{ResponseRecorder, failure_of_body};
pub use route::Route;
pub use threader::Threader;
