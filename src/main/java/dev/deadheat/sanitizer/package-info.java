/** Reads the sanitizers' warnings, aims a search at them, and plays orders on their builds. */
@NullMarked
package dev.deadheat.sanitizer;

import org.jspecify.annotations.NullMarked;
