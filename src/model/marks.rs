//! What a skeleton notes about its block.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u32 {
        const EMPTY = 1;
        /// Empty, or white space alone.
        const BLANK = 1 << 1;
        const UNSIGNED = 1 << 2;
        const FAILED = 1 << 3;
        const ENCRYPTED = 1 << 4;
        const TRUNCATED = 1 << 5;
        /// The block never got its `content_block_stop`.
        const UNFINISHED = 1 << 6;
        /// The server took the block back; it is no part of the message.
        const RETRACTED = 1 << 7;
        const BAD_INPUT = 1 << 8;
        const LONE_SURROGATE = 1 << 9;
        /// A result whose chain of parents misses its call.
        const ASTRAY = 1 << 10;
        /// A notice that the program which logged it turns into a message.
        const IN_HISTORY = 1 << 11;
        /// A call that starts a sub-agent.
        const DELEGATES = 1 << 12;
        const CITED = 1 << 13;
    }
}
