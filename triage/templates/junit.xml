<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
<testsuite name="spvhunt" tests="{{ findings | length + subjects | length }}" failures="{{ findings | rejectattr("known") | list | length }}" errors="0" skipped="{{ findings | selectattr("known") | list | length + subjects | selectattr("tests_little") | list | length }}" time="{{ summary.seconds | round(3) }}">
{% for subject in subjects %}
<testcase classname="{{ subject.name }}" name="campaign">
{% if subject.tests_little %}
<skipped message="most of its {{ subject.tally.cases }} cases were not judged"/>
{% endif %}
</testcase>
{% endfor %}
{% for finding in findings %}
<testcase classname="{{ finding.subject }}" name="{{ finding.signature }}">
{% if finding.known %}
<skipped message="known: {{ finding.known.note }}"/>
{% else %}
<failure type="{{ finding.kind }}" message="{{ finding.title }}">{{ finding.failure.message }}
findings/{{ finding.id }}/report.md</failure>
{% endif %}
</testcase>
{% endfor %}
</testsuite>
</testsuites>
