# Each case gives the example's class other variables and patches. A variable whose name ends in `!` is required.
# A patch is for the control plane's kubeadmConfigSpec: `print` appends a command, and `ops` have paths below it.
# `finds` has each finding on the class: its code, and a part of its message or help.
- name: a missing parent stops every Cluster
  patches:
    - {name: motd, ops: [{op: add, path: /files/-, value: {path: /a, content: a}}]}
    - {name: later, print: hello}
  finds:
    - [class-always-fails, has no /spec/template/spec/kubeadmConfigSpec/files]
    - [class-partly-tried, ran patch "later"]
- name: the patch that makes the parent is off
  variables: {audit: {type: boolean}, motd: {type: boolean}}
  patches:
    - {name: audit, if: "{{ .audit }}", ops: [{op: add, path: /files, value: [{path: /a, content: a}]}]}
    - {name: motd, if: "{{ .motd }}", ops: [{op: add, path: /files/-, value: {path: /b, content: b}}]}
  finds:
    - [class-may-fail, in which `motd` is true cannot, patch "audit" writes, is not enabled]
- name: two patches fail only together
  variables: {bare: {type: boolean}, extra: {type: string}, other: {type: boolean, default: false}}
  patches:
    - {name: bare, if: "{{ .bare }}", ops: [{op: remove, path: /preKubeadmCommands}]}
    - {name: other, if: "{{ .other }}", ops: [{op: add, path: /postKubeadmCommands, value: [a]}]}
    - {name: extra, if: "{{ if .extra }}true{{ end }}", print: "{{ .extra }}"}
  finds:
    - [class-may-fail, in which `bare` is true and `extra` is set cannot, patch "bare" has removed]
- name: the parent comes too late
  patches:
    - {name: first, ops: [{op: add, path: /files/-, value: {path: /b, content: b}}]}
    - {name: second, ops: [{op: add, path: /files, value: [{path: /a, content: a}]}]}
  finds:
    - [class-always-fails, patch "second" adds it only later]
    - [class-partly-tried, ran patch "second"]
- name: one fault does not hide the next
  variables: {first: {type: string}, second: {type: string}}
  patches:
    - {name: one, ops: [{op: add, path: /preKubeadmCommands/-, valueFrom: {variable: first}}]}
    - {name: two, ops: [{op: add, path: /preKubeadmCommands/-, valueFrom: {variable: second}}]}
  finds:
    - [class-may-fail, needs first]
    - [class-may-fail, needs second]
- name: a number never equals a whole constant
  variables: {size!: {type: integer}}
  patches: [{name: big, if: "{{ eq .size 3 }}", print: big}]
  finds: [[class-always-fails, patch "big"]]
- name: a fault deep in a template, behind a version, a constant and a list
  variables:
    cni!: {type: string}
    disks: {type: array, items: {type: object, properties: {size: {type: integer}}}}
  patches:
    - name: deep
      if: '{{ and (semverCompare "<1.29" .builtin.controlPlane.version) (eq .cni "calico") }}'
      print: "grow{{ range .disks }} {{ .size }}{{ end }}"
  finds: [[no-value-printed, 'for `disks[*].size`', '`cni` is "calico"', v1.28.0]]
- name: fields are followed through with, range and variables
  variables:
    net!: {type: object, required: [dns], properties: {dns: {type: array, items: {type: object, properties: {ip: {type: string}}}}}}
  patches:
    - {name: dns, print: "dns{{ with $n := .net }}{{ range $n.dns }}{{ if .IP }} x{{ end }}{{ end }}{{ end }}"}
    - {name: name, print: "name {{ .builtin.cluster.nmae }}{{ if .builtin.cluster.network.ipFamily }}!{{ end }}"}
  finds:
    - [undeclared-field-read, 'net.dns[0].IP', did you mean "ip"]
    - [undeclared-field-read, did you mean "name"]
    - [undeclared-field-read, ipFamily]
- name: a variable that nothing reads
  variables: {spare: {type: string}}
  finds: [[variable-unread, spare]]
- name: a template that takes all variables reads each
  variables: {spare: {type: string}}
  patches: [{name: all, print: "hash {{ toJson . | sha256sum }}"}]
- name: no value of the enum turns it on
  variables: {mode: {type: string, enum: [ipvs, iptables]}}
  patches: [{name: proxy, if: '{{ if .mode }}{{ eq .mode "nftables" }}{{ end }}', print: a}]
  finds: [[patch-never-enabled, proxy]]
- name: a condition that we cannot solve is only not reached
  variables: {key!: {type: string}}
  patches: [{name: magic, if: '{{ eq (sha256sum .key) "00" }}', print: a}]
  finds: [[class-partly-tried, ran patch "magic"]]
- name: a text that we made up is not the class's fault
  variables: {endpoint!: {type: string}, format!: {type: string}}
  patches:
    - {name: format, ops: [{op: add, path: /format, valueFrom: {variable: format}}]}
    - {name: port, print: 'port {{ index (splitList "|" .endpoint) 1 }}'}
  finds: [[class-partly-tried, port]]
- name: a class may refuse values on purpose
  variables: {tier: {type: string, enum: [free, paid]}}
  patches: [{name: tier, print: 'tier{{ if eq (.tier | default "") "free" }}{{ fail "not here" }}{{ end }}'}]
- name: a number where a text belongs is refused
  variables: {port!: {type: integer}}
  patches:
    - {name: port, ops: [{op: add, path: /clusterConfiguration/apiServer/extraArgs/-, valueFrom: {template: "{name: port, value: {{ .port }}}"}}]}
  finds: [[class-always-fails, is refused after patch "port"]]
- name: a refusal is certain although other patches read variables
  variables: {word!: {type: string}}
  patches:
    - {name: word, ops: [{op: add, path: /clusterConfiguration/apiServer/extraArgs/-, valueFrom: {template: "{name: w, value: {{ .word | quote }}}"}}]}
    - {name: port, ops: [{op: add, path: /clusterConfiguration/apiServer/extraArgs/-, value: {name: port, value: 443}}]}
  finds: [[class-always-fails, is refused after patch "port"]]
- name: a field is missing whatever the template prints
  variables: {word!: {type: string}}
  patches:
    - {name: file, ops: [{op: add, path: /files, valueFrom: {template: "- content: {{ .word }}-{{ .builtin.cluster.name }}"}}]}
  finds: [[class-always-fails, path is required]]
- name: a misspelt field is refused whatever it holds
  variables: {word!: {type: string}}
  patches: [{name: file, ops: [{op: add, path: /files, valueFrom: {template: "- {path: /a, contents: {{ .word }}}"}}]}]
  finds: [[class-always-fails, contents]]
- name: a computed text does not excuse the field beside it
  variables: {word!: {type: string}}
  patches:
    - {name: file, ops: [{op: add, path: /files, valueFrom: {template: "- {path: /a, content: {{ b64enc .word }}, permissions: 0644}"}}]}
  finds: [[class-may-fail, permissions]]
- name: a refused default can be escaped
  variables: {format: {type: string, default: cloudinit}}
  patches: [{name: format, ops: [{op: add, path: /format, valueFrom: {variable: format}}]}]
  finds: [[class-may-fail, is refused after patch "format"]]
- name: a refusal that a later patch can mend can be escaped
  variables: {mend: {type: boolean}}
  patches:
    - {name: bad, ops: [{op: add, path: /format, value: cloudinit}]}
    - {name: good, if: "{{ .mend }}", ops: [{op: add, path: /format, value: cloud-config}]}
  finds: [[class-may-fail, is refused after patch "bad"]]
- name: a Cluster that escapes one fault meets the other
  variables: {new!: {type: boolean}}
  patches:
    - {name: new, if: "{{ .new }}", ops: [{op: remove, path: /files}]}
    - {name: old, if: "{{ not .new }}", ops: [{op: remove, path: /users}]}
  finds:
    - [class-always-fails, for one in which `new` is true, patch "new"]
    - [class-always-fails, patch "old"]
- name: values meet patterns, formats, bounds, alternatives and rules
  variables:
    id!: {type: string, pattern: '^ami-[0-9a-f]{8,17}(\.(x|y))?$', minLength: 15}
    net!: {type: string, format: cidr}
    port!: {type: integer, minimum: 1024, exclusiveMinimum: true, x-kubernetes-validations: [{rule: self > 30000}]}
    image!:
      type: object
      properties: {id: {type: string}, name: {type: string}, owner: {type: string}}
      oneOf: [{required: [id]}, {required: [name, owner]}]
    pools!:
      type: object
      required: [all]
      properties:
        all:
          type: array
          items:
            type: object
            required: [role]
            properties: {role: {type: string}, min: {type: integer}, max: {type: integer}}
            x-kubernetes-validations: [{rule: self.min < self.max}]
          x-kubernetes-validations: [{rule: size(self) == 2}, {rule: "self[1].role == 'worker'"}]
  patches:
    - {name: all, print: "use {{ .id }} {{ .net }} {{ .port }} {{ len .pools.all }}"}
    - {name: byName, if: "{{ if and .image.name .image.owner }}true{{ end }}", print: "{{ .image.owner }}"}
- name: a schema that we cannot meet is no fault
  variables: {odd!: {type: string, x-kubernetes-validations: [{rule: "self.split('-').size() == 17"}], maxLength: 99}}
  patches: [{name: odd, print: "{{ .odd }}"}]
  finds: [[class-partly-tried, no valid value for `odd`]]
- name: a password is never told
  variables: {word: {type: string, format: password, enum: [correct-horse, battery-staple]}}
  patches: [{name: word, if: '{{ if .word }}true{{ end }}', ops: [{op: remove, path: /files}]}]
  finds: [[class-may-fail, in which `word` is set cannot]]
- name: rules may tie the fields of a list's items to each other
  variables:
    spec!:
      type: object
      properties:
        machines:
          type: array
          items:
            type: object
            required: [role]
            properties: {role: {type: string}, node: {type: string}, id: {type: integer}, tag: {type: string}}
            x-kubernetes-validations:
              - rule: "[has(self.node), has(self.tag)].exists_one(it, it)"
              - rule: "[has(self.id), has(self.tag)].exists_one(it, it)"
          x-kubernetes-validations: [{rule: size(self) == 2}, {rule: "self[0].role == 'plane'"}]
  patches:
    - {name: byId, if: "{{ if .spec.machines }}{{ if (index .spec.machines 1).id }}true{{ end }}{{ end }}", print: a}
    - {name: byTag, if: "{{ if .spec.machines }}{{ if (index .spec.machines 1).tag }}true{{ end }}{{ end }}", print: b}
