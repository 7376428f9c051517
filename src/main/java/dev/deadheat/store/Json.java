package dev.deadheat.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.exc.InvalidNullException;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import dev.deadheat.model.BadInputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads and writes file records. Errors name the field at fault, in the file's own terms. */
final class Json {
  private static final ObjectMapper MAPPER = JsonBinding.newMapper();

  /** A million switches, the most that a run saves, take a fifth of this; a finding far less. */
  private static final long MOST_BYTES = 256L << 20;

  private Json() {}

  static byte[] bytes(Object content) throws IOException {
    return (MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(content) + "\n")
        .getBytes(UTF_8);
  }

  static JsonNode read(Path file) throws IOException {
    return MAPPER.readTree(file.toFile());
  }

  /** A missing node if the file cannot be read or is no JSON. */
  static JsonNode readIfValid(Path file) {
    try {
      return read(file);
    } catch (IOException _) {
      return MAPPER.missingNode();
    }
  }

  /** {@code use} is what the user wants to do with the file, such as "replay". */
  static void checkFormat(JsonNode root, int latest, Object file, String use) {
    if (root.path("format").asLong() > latest) {
      throw new BadInputException(
          file + " was written by a later Deadheat. Upgrade to " + use + " it.");
    }
  }

  interface Decoder<T> {
    /** Throws an {@link IllegalArgumentException} that names the field at fault. */
    T decode(JsonNode root) throws IOException;
  }

  /** Reads a file that Deadheat wrote, and makes any damage a {@link BadInputException}. */
  static <T> T readSaved(Path file, String kind, String remedy, Decoder<T> decoder) {
    try {
      check(Files.size(file) <= MOST_BYTES, "it is larger than 256 MB");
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

  /** Throws an {@link IllegalArgumentException} that names the field at fault. */
  static <T extends Record> T bind(JsonNode root, Class<T> type) throws IOException {
    check(root.isObject(), "it holds no JSON object");
    try {
      return MAPPER.treeToValue(root, type);
    } catch (JsonMappingException e) {
      String path =
          e.getPath().stream()
              .map(at -> at.getIndex() < 0 ? "." + at.getFieldName() : "[" + at.getIndex() + "]")
              .collect(Collectors.joining());
      throw new IllegalArgumentException(
          "\"" + path.replaceFirst("^\\.", "") + "\" " + fault(e), e);
    }
  }

  private static String fault(JsonMappingException e) {
    if (e.getCause() instanceof IllegalArgumentException refusal) {
      return "is wrong: " + refusal.getMessage();
    }
    if (e instanceof InvalidNullException) {
      return "is missing";
    }
    Class<?> type =
        e instanceof MismatchedInputException mismatch ? mismatch.getTargetType() : null;
    return switch (type == null ? "" : type.getSimpleName()) {
      case "" -> "is out of range";
      case "int", "long", "Integer", "Long" -> "is not a whole number";
      case "double" -> "is not a number";
      case "boolean", "Boolean" -> "is not true or false";
      case "String" -> "is not text";
      case "List", "ArrayList" -> "is not a list";
      default -> "is not an object";
    };
  }

  static void check(boolean holds, String fault) {
    if (!holds) {
      throw new IllegalArgumentException(fault);
    }
  }

  /** For a field that only some records of its type must have. */
  static <T> T required(@Nullable T value, String field) {
    if (value == null) {
      throw new IllegalArgumentException("\"" + field + "\" is missing");
    }
    return value;
  }

  /** Keeps a damaged count from overflowing later. */
  static int count(int value, int least) {
    return Math.clamp(value, least, 1 << 30);
  }

  static <A, B> List<B> map(Collection<A> values, Function<A, B> convert) {
    return values.stream().map(convert).toList();
  }

  static <A, B, V> Map<B, V> mapKeys(Map<A, V> values, Function<A, B> convert) {
    Map<B, V> converted = new LinkedHashMap<>();
    values.forEach((key, value) -> converted.put(convert.apply(key), value));
    return converted;
  }
}
