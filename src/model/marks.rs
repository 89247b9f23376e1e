//! What a skeleton notes about its block.

bitflags::bitflags! {
    /// The facts about a block that the rules, the bill and the screen need without reading it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u32 {
        /// Text of no length.
        const EMPTY = 1;
        /// Text that is empty, or white space alone.
        const BLANK = 1 << 1;
        /// Thinking with no signature.
        const UNSIGNED = 1 << 2;
        /// A result that reports an error.
        const FAILED = 1 << 3;
        /// Advice that only the API can read.
        const ENCRYPTED = 1 << 4;
        /// Advice that was cut off at the advisor's `max_tokens`.
        const TRUNCATED = 1 << 5;
        /// The block never got its `content_block_stop`.
        const UNFINISHED = 1 << 6;
        /// The server took the block back; it is no part of the message.
        const RETRACTED = 1 << 7;
        /// A call whose `input` is not an object.
        const BAD_INPUT = 1 << 8;
        /// A notice that its line holds half of a surrogate pair.
        const LONE_SURROGATE = 1 << 9;
        /// A result whose chain of parents misses its call.
        const ASTRAY = 1 << 10;
        /// A notice that the program which logged it turns into a message.
        const IN_HISTORY = 1 << 11;
        /// A call that starts a sub-agent.
        const DELEGATES = 1 << 12;
        /// Text with citations.
        const CITED = 1 << 13;
        /// A call whose tool's name says that it changes a file, states a plan or asks the user.
        /// Every bit is taken, and only text is ever cited.
        const NOTABLE = Self::CITED.bits();
        /// A call or result whose id does not match the API's pattern.
        const BAD_ID = 1 << 14;
        /// A result with `status: "running"`, which keeps its call open.
        const RUNNING = 1 << 15;
        /// A result with both `status` and `is_error`.
        const BAD_STATUS = 1 << 16;
        /// The block has `cache_control`.
        const BREAKPOINT = 1 << 17;
        /// It is, or holds, an image that no request could carry.
        const BAD_IMAGE = 1 << 18;
        /// It is, or holds, an image that is too wide for a request with many.
        const WIDE_IMAGE = 1 << 19;
        /// A fix changed this skeleton, and the block is rewritten to match when it is sent.
        const EDITED = 1 << 20;
        /// A fix gave the call or result a new id, which is made from the skeleton's digest.
        const NEW_ID = 1 << 21;
        /// Not a flag: these bits hold [`Marks::image_count`].
        const IMAGE_COUNT = u32::MAX << IMAGE_COUNT_SHIFT;
    }
}

const IMAGE_COUNT_SHIFT: u32 = 22;

impl Marks {
    /// How many usable images the block is or holds. It stops at 1,023, beyond any request's limit.
    pub fn image_count(self) -> usize {
        (self.bits() >> IMAGE_COUNT_SHIFT) as usize
    }

    pub fn of_image_count(count: usize) -> Self {
        let count = count.min(Self::IMAGE_COUNT.image_count()) as u32;
        Self::from_bits_retain(count << IMAGE_COUNT_SHIFT)
    }
}
