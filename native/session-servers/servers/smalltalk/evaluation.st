Tools subclass: Evaluation [
    | budget |

    evaluate [
        <tool: 'evaluate' needs: #('code') does: 'Evaluate Smalltalk in the image.'>
        | code value failure output |
        code := self string: 'code'.
        self startClock: 30000.
        budget := 10000.
        failure := job run: [
            value := self
                plain: (Reader on: (Scanner scan: code) in: Namespace current) evaluate
                within: #()].
        output := job output take.
        failure ifNotNil: [^self report: failure of: code output: output].
        ^self
            answer: {'value' -> value. 'output' -> output}
            lines: (self parts: {output. value isString ifTrue: [value] ifFalse: [Json print: value]})
    ]

    report: failure of: code output: output [
        | message |
        message := (failure code = 'CHECK_FAILED' ifTrue: ['SyntaxError: '] ifFalse: ['']),
            failure messageText.
        ((failure cause isKindOf: MessageNotUnderstood) and: [failure cause receiver isNil])
            ifTrue: [(self undefinedNamesIn: (Scanner scan: code)) do: [:each |
                failure addFix: each, ' is not defined.']].
        ^Tools
            resultOf: (Json object: {
                'output' -> output.
                'error' -> (Json object: {
                    'code' -> (failure code = 'TIMEOUT' ifTrue: ['TIMEOUT'] ifFalse: ['SCRIPT_ERROR']).
                    'message' -> (Output shorten: message).
                    'traceback' -> failure trace.
                    'suggestedFixes' -> (failure fixes isEmpty ifFalse: [failure fixes])})})
            text: ((self parts: {output. Output shorten: message. failure trace}, failure fixes)
                join: Character nl asString)
            isError: true
    ]

    parts: texts [
        ^(texts reject: [:each | each isNil or: [each isEmpty]])
            collect: [:each | each last == Character nl ifTrue: [each allButLast] ifFalse: [each]]
    ]

    undefinedNamesIn: tokens [
        | names |
        names := Set new.
        tokens do: [:each |
            each children ifNotNil: [:inner | names addAll: (self undefinedNamesIn: inner)].
            ((each is: #name) and: [(Undeclared at: each text asSymbol ifAbsent: [false]) isNil])
                ifTrue: [
                    (Namespace current includesKey: each text asSymbol) ifFalse: [names add: each text]]].
        ^names
    ]

    plain: object within: containers [
        "Plain data as JSON has it, and anything else as it prints."
        | class inner |
        class := Image classOf: object.
        budget := budget - 1.
        ({UndefinedObject. True. False} includes: class) ifTrue: [^object].
        (class == SmallInteger and: [object abs < (1 bitShift: 53)]) ifTrue: [^object].
        ((class inheritsFrom: Float) and: [object isFinite]) ifTrue: [^object].
        class == String ifTrue: [^Output shorten: object].
        class == UnicodeString ifTrue: [^Output shorten: (self encode: object)].
        (class canUnderstand: #printString) ifFalse: [^'an instance of ', class name].
        ((containers identityIncludes: object) or: [containers size > 50]) ifTrue: [^'...'].
        inner := containers copyWith: object.
        (({Array. OrderedCollection} includes: class) and: [object size <= budget])
            ifTrue: [^object asArray collect: [:each | self plain: each within: inner]].
        ((self isRecord: object) and: [object size <= budget]) ifTrue: [
            | record |
            record := LookupTable new.
            object keysAndValuesDo: [:key :each |
                record at: key asString put: (self plain: each within: inner)].
            ^record].
        ^Output shorten: object printString
    ]

    isRecord: object [
        ^({Dictionary. LookupTable. IdentityDictionary} includes: object class)
            and: [object keys allSatisfy: [:each | each isString or: [each isSymbol]]]
    ]

    encode: characters [
        | bytes |
        bytes := WriteStream on: String new.
        characters do: [:each | Json encode: each codePoint on: bytes].
        ^bytes contents
    ]
]
