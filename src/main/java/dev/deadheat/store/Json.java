package dev.deadheat.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.BadInputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads and writes JSON, with errors that name the field. */
final class Json {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  /** A million switches, the most that a run saves, take a fifth of this; a finding far less. */
  private static final long MOST_BYTES = 256L << 20;

  private Json() {}

  static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  static JsonNode read(Path file) throws IOException {
    return MAPPER.readTree(file.toFile());
  }

  interface Decoder<T> {
    /** Throws an {@link IllegalArgumentException} that names the field at fault. */
    T decode(JsonNode root) throws IOException;
  }

  /** Reads a file that Deadheat wrote, and makes any damage a {@link BadInputException}. */
  static <T> T readSaved(Path file, String kind, String remedy, Decoder<T> decoder) {
    try {
      if (Files.size(file) > MOST_BYTES) {
        throw new IllegalArgumentException("it is larger than 256 MB");
      }
      return decoder.decode(read(file));
    } catch (JacksonException e) {
      String where = e.getLocation() == null ? "" : " at line " + e.getLocation().getLineNr();
      throw new BadInputException(
          file + " is damaged: it is not valid JSON" + where + "." + remedy, e);
    } catch (IllegalArgumentException | IOException e) {
      throw new BadInputException(
          file + " is damaged or is no " + kind + ": " + e.getMessage() + "." + remedy, e);
    }
  }

  static byte[] bytes(JsonNode node) throws IOException {
    return (MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(node) + "\n")
        .getBytes(UTF_8);
  }

  static String hex(long value) {
    return "0x" + Long.toHexString(value);
  }

  static String text(JsonNode parent, String field) {
    return checked(parent, field, JsonNode::isTextual, "text").asText();
  }

  static @Nullable String optionalText(JsonNode parent, String field) {
    return parent.hasNonNull(field) ? text(parent, field) : null;
  }

  static long number(JsonNode parent, String field) {
    return checked(
            parent,
            field,
            node -> node.isIntegralNumber() && node.canConvertToLong(),
            "a whole number")
        .asLong();
  }

  /** 64-bit values are kept as text, because many readers of JSON round large numbers. */
  static long hexNumber(JsonNode parent, String field) {
    return Long.parseUnsignedLong(
        checked(
                parent,
                field,
                node -> node.asText().matches("0x\\p{XDigit}{1,16}"),
                "a hexadecimal number")
            .asText()
            .substring(2),
        16);
  }

  static <T> List<T> list(JsonNode parent, String field, Function<JsonNode, T> element) {
    return checked(parent, field, JsonNode::isArray, "a list").valueStream().map(element).toList();
  }

  private static JsonNode checked(
      JsonNode parent, String field, Predicate<JsonNode> isRight, String kind) {
    JsonNode node = parent.path(field);
    if (!isRight.test(node)) {
      throw new IllegalArgumentException("\"" + field + "\" is missing or is not " + kind);
    }
    return node;
  }
}
