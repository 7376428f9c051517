/** Reads x86-64 ELF files: their symbols, their source lines and the data flow in their code. */
@NullMarked
package dev.deadheat.binary;

import org.jspecify.annotations.NullMarked;
