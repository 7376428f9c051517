package dev.deadheat.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.identity.Identity;
import dev.deadheat.model.identity.Place;
import dev.deadheat.model.identity.RaceIdentity;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A finding's "identity" in report.json. */
final class IdentityJson {
  private static final String FIELD = "identity";
  private static final String ALLOCATION = "allocation";

  private IdentityJson() {}

  static void put(ObjectNode finding, @Nullable Identity identity) {
    if (identity == null) {
      return;
    }
    ObjectNode node = finding.putObject(FIELD).put("complaint", identity.complaint());
    putPlaces(node.putArray("places"), identity.places());
    putAllocation(node, identity.allocation());
    putPlaces(node.putArray("story"), identity.steps());
    putPlaces(node.putArray("lockings"), identity.lockings());
    ArrayNode races = node.putArray("racing");
    for (RaceIdentity race : identity.races()) {
      ObjectNode each =
          races
              .addObject()
              .put("variable", race.global())
              .put("type", race.type())
              .put("field", race.field())
              .put("bytes", race.bytes());
      putAllocation(each, race.allocation());
      putPlaces(each.putArray("sides"), race.accesses());
    }
  }

  private static void putAllocation(ObjectNode node, @Nullable Place place) {
    if (place != null) {
      putPlace(node.putObject(ALLOCATION), place);
    }
  }

  private static void putPlaces(ArrayNode array, List<Place> places) {
    places.forEach(place -> putPlace(array.addObject(), place));
  }

  private static void putPlace(ObjectNode node, Place place) {
    place.code().forEach(node.put("in", place.function()).putArray("at")::add);
    if (place.address() != null) {
      node.put("address", place.address());
    }
    if (place.mayBeMisnamed()) {
      node.put("mayBeMisnamed", true);
    }
  }

  /** Null for a finding from before there were identities. */
  static @Nullable Identity read(JsonNode finding) {
    if (!finding.has(FIELD)) {
      return null;
    }
    JsonNode node = finding.path(FIELD);
    return new Identity(
        Json.text(node, "complaint"),
        Json.list(node, "places", IdentityJson::place),
        allocation(node),
        Json.list(node, "story", IdentityJson::place),
        Json.list(node, "lockings", IdentityJson::place),
        Json.list(node, "racing", IdentityJson::race));
  }

  private static RaceIdentity race(JsonNode node) {
    List<Place> sides = Json.list(node, "sides", IdentityJson::place);
    if (sides.size() != 2) {
      throw new IllegalArgumentException("a race does not have two \"sides\"");
    }
    return new RaceIdentity(
        Json.optionalText(node, "variable"),
        Json.optionalText(node, "type"),
        Json.optionalText(node, "field"),
        Json.optionalText(node, "bytes"),
        allocation(node),
        sides);
  }

  private static @Nullable Place allocation(JsonNode node) {
    return node.has(ALLOCATION) ? place(node.path(ALLOCATION)) : null;
  }

  private static Place place(JsonNode node) {
    return new Place(
        Json.text(node, "in"),
        Json.list(node, "at", JsonNode::asText),
        Json.optionalText(node, "address"),
        node.path("mayBeMisnamed").asBoolean());
  }
}
