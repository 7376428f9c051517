/** RAProducer's search: orders the two sides of each candidate. */
@NullMarked
package dev.deadheat.search.pairs;

import org.jspecify.annotations.NullMarked;
