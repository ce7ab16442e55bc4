//! Finding, opening and decoding artifacts.
