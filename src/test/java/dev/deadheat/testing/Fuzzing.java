package dev.deadheat.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.BadInputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** What the fuzz tests share. scripts/fuzz runs them for real. */
public final class Fuzzing {
  private static final int MOST_EDITS = 6;
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  /** Putting null removes the value. */
  private record Place(JsonNode value, Consumer<JsonNode> put) {}

  private Fuzzing() {}

  /** The reader must take the bytes, or refuse them with a message that names their file. */
  public static void readsOrRefuses(Path file, byte[] bytes, Consumer<Path> reader)
      throws IOException {
    // An earlier input may still be mapped.
    Files.deleteIfExists(file);
    try {
      reader.accept(Files.write(file, bytes));
    } catch (BadInputException e) {
      assertThat(e).hasMessageContaining(file.getParent().toString());
    }
  }

  /** A copy with a few values changed. Changed bytes would seldom get past the JSON parser. */
  public static JsonNode edited(JsonNode intact, FuzzedDataProvider data) {
    JsonNode root = intact.deepCopy();
    List<Place> places = new ArrayList<>();
    addPlaces(root, places);
    for (int edits = 0; edits < MOST_EDITS && data.remainingBytes() > 0; edits++) {
      Place place = data.pickValue(places);
      place.put.accept(
          switch (data.consumeInt(0, 7)) {
            case 0 -> null;
            case 1 -> NODES.nullNode();
            case 2 -> NODES.arrayNode();
            case 3 -> NODES.numberNode(data.consumeLong(-2, 9));
            case 4 -> NODES.numberNode(data.consumeLong());
            case 5 -> NODES.textNode(data.consumeString(24));
            case 6 -> NODES.textNode(place.value.asText() + data.consumeString(8));
            default -> data.pickValue(places).value.deepCopy();
          });
    }
    return root;
  }

  private static void addPlaces(JsonNode node, List<Place> places) {
    if (node instanceof ObjectNode object) {
      object.forEachEntry(
          (name, value) ->
              places.add(
                  new Place(
                      value,
                      other -> {
                        if (other == null) {
                          object.remove(name);
                        } else {
                          object.set(name, other);
                        }
                      })));
    } else if (node instanceof ArrayNode array) {
      for (int i = 0; i < array.size(); i++) {
        int index = i;
        places.add(
            new Place(
                array.get(i),
                other -> {
                  array.remove(index);
                  if (other != null) {
                    array.insert(index, other);
                  }
                }));
      }
    }
    node.forEach(child -> addPlaces(child, places));
  }
}
