/** ELF files: their segments, symbols and unwind tables. */
@NullMarked
package dev.deadheat.binary.elf;

import org.jspecify.annotations.NullMarked;
