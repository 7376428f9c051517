/** What decides a run: sites, points, chains, policies and switches. */
@NullMarked
package dev.deadheat.model.plan;

import org.jspecify.annotations.NullMarked;
