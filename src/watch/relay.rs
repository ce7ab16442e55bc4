//! Passes the child's output on, in a thread that does nothing else, so that no fault of ours can hold it up.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::mem;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

const PIECE: usize = 64 << 10;
/// A line with no end, such as a prompt, is handed over after this long.
const PAUSE: Duration = Duration::from_millis(100);
const POLL: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

pub(super) struct Relay {
    /// A copy of both streams. It has no bound, so a slow reader never blocks the child.
    pub copy: Receiver<Vec<u8>>,
    closing: Arc<AtomicBool>,
}

struct Stream {
    from: PipeReader,
    to: File,
    /// Held back from the copy, so that the other stream cannot land in the middle of it.
    open_line: Vec<u8>,
    last_read: Instant,
}

impl Relay {
    pub fn attach(command: &mut Command) -> io::Result<Self> {
        let ours = |stream: BorrowedFd<'_>| stream.try_clone_to_owned().map(File::from);
        let identity = |file: &File| file.metadata().map(|metadata| (metadata.dev(), metadata.ino())).ok();
        let stream = |from, to| Stream { from, to, open_line: Vec::new(), last_read: Instant::now() };
        let (stdout, stderr) = (ours(io::stdout().as_fd())?, ours(io::stderr().as_fd())?);
        let (reader, writer) = io::pipe()?;
        // Where both go to one place, one pipe keeps their exact order.
        let streams = if identity(&stdout) == identity(&stderr) {
            command.stderr(writer.try_clone()?);
            vec![stream(reader, stdout)]
        } else {
            let (error_reader, error_writer) = io::pipe()?;
            command.stderr(error_writer);
            vec![stream(reader, stdout), stream(error_reader, stderr)]
        };
        command.stdout(writer);
        let (sender, copy) = mpsc::channel();
        let closing = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&closing);
        thread::Builder::new().spawn(move || pump(streams, &sender, &flag))?;
        Ok(Self { copy, closing })
    }

    /// The rest of the copy. It does not wait for a daemon that has inherited the pipes.
    pub fn close(self) -> impl Iterator<Item = Vec<u8>> {
        self.closing.store(true, Ordering::SeqCst);
        self.copy.into_iter()
    }
}

fn pump(mut streams: Vec<Stream>, copy: &Sender<Vec<u8>>, closing: &AtomicBool) {
    let mut buffer = vec![0; PIECE];
    while !streams.is_empty() {
        let is_closing = closing.load(Ordering::SeqCst);
        let mut waiting: Vec<_> = streams.iter().map(|stream| PollFd::new(&stream.from, PollFlags::IN)).collect();
        if poll(&mut waiting, Some(&if is_closing { Timespec::default() } else { POLL })).is_err() {
            continue;
        }
        let mut ready = waiting.iter().map(|stream| !stream.revents().is_empty()).collect::<Vec<_>>().into_iter();
        streams.retain_mut(|stream| {
            let is_open = if ready.next() == Some(true) { stream.pass_on(&mut buffer, copy) } else { !is_closing };
            if !stream.open_line.is_empty() && (!is_open || stream.last_read.elapsed() >= PAUSE) {
                let _ = copy.send(mem::take(&mut stream.open_line));
            }
            is_open
        });
    }
}

impl Stream {
    /// False at the end of the stream.
    fn pass_on(&mut self, buffer: &mut [u8], copy: &Sender<Vec<u8>>) -> bool {
        let piece = match self.from.read(buffer) {
            Ok(0) => return false,
            Ok(count) => &buffer[..count],
            Err(error) => return error.kind() == io::ErrorKind::Interrupted,
        };
        let whole = memchr::memrchr(b'\n', piece).map(|end| end + 1);
        let whole = whole.or((self.open_line.len() >= PIECE).then_some(piece.len()));
        if let Some(whole) = whole {
            let _ = copy.send([&mem::take(&mut self.open_line), &piece[..whole]].concat());
        }
        self.open_line.extend_from_slice(&piece[whole.unwrap_or(0)..]);
        self.write(piece);
        self.last_read = Instant::now();
        true
    }

    /// A closed pipe or a full disk loses the output, but must not stop an apply.
    fn write(&mut self, mut piece: &[u8]) {
        while !piece.is_empty() {
            match self.to.write(piece).map_err(|error| error.kind()) {
                Ok(count @ 1..) => piece = &piece[count..],
                Err(io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {
                    let _ = poll(&mut [PollFd::new(&self.to, PollFlags::OUT)], None);
                }
                _ => return,
            }
        }
    }
}
