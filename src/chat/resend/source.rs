//! Finding a request in a transcript by its number.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::CapturedRequest;
use crate::chat::resume::known_secrets;
use crate::config::Resources;
use crate::model::{Conversation, ExchangeId};
use crate::transcript::Transcript;

/// A request as a person names it: `FILE` for the last, or `FILE#N`.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub path: PathBuf,
    /// From 1.
    pub number: Option<usize>,
}

impl Reference {
    /// A relative path is taken from `folder`. A file whose own name ends in `#N` is that file.
    pub fn parse(text: impl AsRef<Path>, folder: &Path) -> Self {
        let path = folder.join(&text);
        let split = text
            .as_ref()
            .to_str()
            .and_then(|text| text.rsplit_once('#'));

        if let Some((file, number)) = split
            && let Ok(number) = number.parse()
            && !path.exists()
        {
            return Self {
                path: folder.join(file),
                number: Some(number),
            };
        }
        Self { path, number: None }
    }
}

/// A captured request, with the transcript that has it and its response.
pub struct Source {
    pub transcript: Transcript,
    pub exchange: ExchangeId,
    pub request: CapturedRequest,
}

impl Source {
    /// Reads the file, which is never written to. An error names it.
    pub fn open(reference: &Reference, resources: &Resources) -> Result<Self> {
        let read = || {
            let transcript = Transcript::load(&reference.path)?;
            Self::numbered(transcript, reference.number, resources)
        };
        read().with_context(|| reference.path.display().to_string())
    }

    /// The request with this number in a transcript that has been read, or else its last.
    pub fn numbered(
        transcript: Transcript,
        number: Option<usize>,
        resources: &Resources,
    ) -> Result<Self> {
        let exchange = find(&transcript.conversation, number)?;
        Self::of(transcript, exchange, resources)
    }

    /// The request of an exchange. The user's own credentials in it are masked.
    pub fn of(
        mut transcript: Transcript,
        exchange: ExchangeId,
        resources: &Resources,
    ) -> Result<Self> {
        transcript.store = transcript.store.concealing(known_secrets(resources));
        let captured = &transcript.conversation[exchange];

        let Some(body) = transcript.request_body(captured)? else {
            bail!(
                "request {} was not recorded whole; `counsel tap` records every request",
                request_number(exchange)
            );
        };
        let headers = transcript.request_headers(captured)?.unwrap_or_default();

        let mut request = CapturedRequest::new(body, &headers, &resources.catalog);
        let status = captured.failure().and_then(|failure| failure.status);
        request.repeats_a_rejection = status == Some(400);
        Ok(Self {
            transcript,
            exchange,
            request,
        })
    }
}

/// Requests are numbered from 1, in the order of their transcript.
pub fn request_number(exchange: ExchangeId) -> usize {
    exchange.index() + 1
}

/// The last request that was recorded. One of a sub-agent or a side request counts only if there is no other.
pub fn last_request(conversation: &Conversation) -> Option<ExchangeId> {
    let recorded = conversation.exchange_ids().filter(|&id| {
        let exchange = &conversation[id];
        exchange.sent().is_some() || exchange.request_ref().is_some()
    });
    recorded.max_by_key(|&id| {
        let thread = conversation[conversation[id].turn].thread;
        conversation[thread].stands_alone()
    })
}

fn find(conversation: &Conversation, number: Option<usize>) -> Result<ExchangeId> {
    let last = last_request(conversation).context(
        "it holds no request; a journal, an HTTP capture, a request body \
         or a recent Claude Code log does, and `counsel tap` makes one",
    )?;
    let Some(number) = number else {
        return Ok(last);
    };

    let count = conversation.exchanges().len();
    ensure!(
        (1..=count).contains(&number),
        "it has no request {number}; they go from 1 to {count}"
    );
    Ok(ExchangeId::new(number - 1))
}
