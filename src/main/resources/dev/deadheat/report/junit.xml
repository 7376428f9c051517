<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Deadheat" tests="{{tests}}" failures="{{failures}}" errors="0" time="{{time}}">
  <testsuite name="{{name}}" tests="{{tests}}" failures="{{failures}}" errors="0" skipped="{{skipped}}" time="{{time}}">
    {{#cases}}
    <testcase classname="{{classname}}" name="{{name}}" time="{{time}}">
      {{#failure}}
      <failure type="{{type}}" message="{{failure}}">{{text}}</failure>
      {{/failure}}
      {{#skip}}
      <skipped message="{{skip}}"/>
      {{/skip}}
      {{^failure}}
      <system-out>{{text}}</system-out>
      {{/failure}}
    </testcase>
    {{/cases}}
  </testsuite>
</testsuites>
