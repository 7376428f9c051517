package dev.deadheat.model.launch;

import dev.deadheat.model.Labelled;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A change to an environment variable, as CTest's ENVIRONMENT_MODIFICATION has them. */
public record VariableChange(String name, Operation operation, String value) {
  private static final Pattern FORM = Pattern.compile("([^=\\x00]+)=([a-z_]+):([^\\x00]*)");

  public enum Operation implements Labelled {
    SET,
    UNSET,
    STRING_APPEND,
    STRING_PREPEND,
    PATH_LIST_APPEND,
    PATH_LIST_PREPEND,
    CMAKE_LIST_APPEND,
    CMAKE_LIST_PREPEND;

    /** As CTest spells it. */
    @Override
    public String label() {
      return Labelled.super.label().replace('-', '_');
    }
  }

  public static VariableChange setting(String name, String value) {
    return new VariableChange(name, Operation.SET, value);
  }

  public static VariableChange unsetting(String name) {
    return new VariableChange(name, Operation.UNSET, "");
  }

  /** Throws an {@link IllegalArgumentException} unless the text is NAME=OPERATION:VALUE. */
  public static VariableChange parse(String text) {
    Matcher parts = FORM.matcher(text);
    return Stream.of(Operation.values())
        .filter(operation -> parts.matches() && operation.label().equals(parts.group(2)))
        .map(operation -> new VariableChange(parts.group(1), operation, parts.group(3)))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException("\"" + text + "\" is no known change of a variable"));
  }

  public String text() {
    return name + "=" + operation.label() + ":" + value;
  }

  public void applyTo(Map<String, String> variables) {
    String old = variables.getOrDefault(name, "");
    switch (operation) {
      case SET -> variables.put(name, value);
      case UNSET -> variables.remove(name);
      case STRING_APPEND -> variables.put(name, old + value);
      case STRING_PREPEND -> variables.put(name, value + old);
      case PATH_LIST_APPEND -> variables.put(name, old.isEmpty() ? value : old + ":" + value);
      case PATH_LIST_PREPEND -> variables.put(name, old.isEmpty() ? value : value + ":" + old);
      case CMAKE_LIST_APPEND -> variables.put(name, old.isEmpty() ? value : old + ";" + value);
      case CMAKE_LIST_PREPEND -> variables.put(name, old.isEmpty() ? value : value + ";" + old);
    }
  }
}
