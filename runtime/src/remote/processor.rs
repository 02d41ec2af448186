//! What differs between processors: holding interrupts back, and the way to the console.

pub use own::*;

#[cfg(target_arch = "arm")]
mod own {
    use core::arch::asm;

    /// Gives what [`restore_interrupts`] takes.
    #[inline(always)]
    pub fn hold_interrupts() -> usize {
        let mask;
        // SAFETY: it only delays interrupts.
        unsafe { asm!("mrs {}, PRIMASK", "cpsid i", out(reg) mask, options(nostack)) };
        mask
    }

    #[inline(always)]
    pub fn restore_interrupts(mask: usize) {
        // SAFETY: the mask is as it was.
        unsafe { asm!("msr PRIMASK, {}", in(reg) mask, options(nostack)) };
    }

    /// The number of the exception that is being handled, or 0.
    #[inline(always)]
    pub fn exception() -> u16 {
        let number: usize;
        // SAFETY: it only reads.
        unsafe { asm!("mrs {}, IPSR", out(reg) number, options(nostack, nomem)) };
        number as u16
    }

    pub(super) unsafe fn semihost(mut operation: usize, block: &[usize; 3]) -> usize {
        // SAFETY: the caller's promise that the block suits the operation.
        unsafe { asm!("bkpt 0xab", inout("r0") operation, in("r1") block, options(nostack)) };
        operation
    }
}

#[cfg(target_arch = "riscv32")]
mod own {
    use core::arch::asm;

    const INTERRUPTS_ENABLED: usize = 8;

    #[inline(always)]
    pub fn hold_interrupts() -> usize {
        let status: usize;
        // SAFETY: it only delays interrupts.
        unsafe { asm!("csrrci {}, mstatus, 8", out(reg) status, options(nostack)) };
        status & INTERRUPTS_ENABLED
    }

    #[inline(always)]
    pub fn restore_interrupts(enabled: usize) {
        // SAFETY: the bit is as it was.
        unsafe { asm!("csrs mstatus, {}", in(reg) enabled, options(nostack)) };
    }

    /// No register tells a handler from the code that it interrupted.
    pub fn exception() -> u16 {
        0
    }

    #[inline(never)]
    pub(super) unsafe fn semihost(mut operation: usize, block: &[usize; 3]) -> usize {
        // SAFETY: the caller's promise that the block suits the operation. The three must lie in one page.
        unsafe {
            asm!(
                ".balign 16", ".option push", ".option norvc",
                "slli x0, x0, 0x1f", "ebreak", "srai x0, x0, 7",
                ".option pop",
                inout("a0") operation, in("a1") block, options(nostack),
            )
        };
        operation
    }
}

#[cfg(target_arch = "wasm32")]
mod own {
    pub fn hold_interrupts() -> usize {
        0
    }

    pub fn restore_interrupts(_: usize) {}

    pub fn exception() -> u16 {
        0
    }
}

/// Writes to the debugger's or the emulator's standard error. `handle` is 0 at first, and is kept for the next time.
#[cfg(not(target_arch = "wasm32"))]
pub fn print(handle: &mut usize, text: &[u8]) {
    const OPEN: usize = 1;
    const WRITE: usize = 5;
    /// For the console, the mode "a" means the standard error.
    const APPEND: usize = 8;
    let console = c":tt";
    // SAFETY: each block is as the semihosting specification has it.
    unsafe {
        if *handle == 0 {
            *handle = own::semihost(
                OPEN,
                &[console.as_ptr().addr(), APPEND, console.count_bytes()],
            );
        }
        own::semihost(WRITE, &[*handle, text.as_ptr().addr(), text.len()]);
    }
}

#[cfg(target_arch = "wasm32")]
pub fn print(_: &mut usize, text: &[u8]) {
    const STANDARD_ERROR: u32 = 2;
    const WOULD_BLOCK: u32 = 6;
    #[link(wasm_import_module = "wasi_snapshot_preview1")]
    unsafe extern "C" {
        fn fd_write(file: u32, parts: &[usize; 2], count: usize, written: &mut usize) -> u32;
    }
    let part = [text.as_ptr().addr(), text.len()];
    // SAFETY: the one part is the text.
    while unsafe { fd_write(STANDARD_ERROR, &part, 1, &mut 0) } == WOULD_BLOCK {}
}
