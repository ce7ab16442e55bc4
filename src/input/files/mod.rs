//! Finding, opening and decoding artifacts.

mod limits;
mod search;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub(crate) use limits::{Limits, Size};
pub(crate) use search::search;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
/// Smaller files are read before a bar could be seen.
const PROGRESS_FROM: u64 = 16 << 20;

/// An artifact's bytes: gunzipped, and in UTF-8 if a byte-order mark named another encoding.
pub(crate) struct Input<'a> {
    pub bytes: Box<dyn Read + Send + 'a>,
    /// The size as stored, where it is known.
    pub size: Option<u64>,
}

impl<'a> Input<'a> {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let size = metadata.is_file().then_some(metadata.len());
        match size {
            Some(size @ PROGRESS_FROM..) => Self::new(progress_bar(size).wrap_read(file), Some(size)),
            _ => Self::new(file, size),
        }
    }

    pub fn new(mut stored: impl Read + Send + 'a, size: Option<u64>) -> io::Result<Self> {
        let mut magic = Vec::new();
        stored.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut magic)?;
        let is_gzip = magic == GZIP_MAGIC;
        let stored = Cursor::new(magic).chain(stored);
        let unpacked: Box<dyn Read + Send> =
            if is_gzip { Box::new(MultiGzDecoder::new(stored)) } else { Box::new(stored) };
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(unpacked);
        Ok(Self { bytes: Box::new(decoded), size })
    }
}

/// Draws only where standard error is a terminal.
fn progress_bar(size: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("Reading {wide_bar} {bytes} of {total_bytes}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(size).with_style(style).with_finish(ProgressFinish::AndClear)
}
