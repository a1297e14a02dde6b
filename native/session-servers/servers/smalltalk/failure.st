Error subclass: Failure [
    | code fixes trace cause |
    <comment: 'Why a tool or an evaluation failed, in the terms of the protocol.'>

    Failure class >> code: code message: text fixes: fixes [
        ^self new setCode: code fixes: fixes; messageText: text; yourself
    ]

    Failure class >> invalid: text fix: fix [
        (self code: 'INVALID_ARGUMENTS' message: text fixes: {fix}) signal
    ]

    Failure class >> conflict: text fix: fix [ (self code: 'CONFLICT' message: text fixes: {fix}) signal ]

    Failure class >> syntax: text line: line [
        (self code: 'CHECK_FAILED' message: 'line %1: %2' % {line. text} fixes: #()) signal
    ]

    Failure class >> missing: name kind: kind among: names [
        | near |
        near := (names asSet asArray collect: [:each | each -> (self distanceFrom: name to: each)])
            select: [:each | each value <= (name size // 3 max: 1)].
        near := near asSortedCollection: [:a :b | a value <= b value].
        (self
            code: 'SYMBOL_NOT_FOUND'
            message: 'There is no %1 named %2.' % {kind. name}
            fixes: ((near asArray first: (near size min: 5)) collect: [:each | each key asString])) signal
    ]

    Failure class >> distanceFrom: wanted to: name [
        "The edit distance without case, where a longer name that starts the same is one edit away."
        | from to row |
        from := wanted asString asLowercase.
        to := name asString asLowercase.
        (from size > 2 and: [to startsWith: from]) ifTrue: [^1].
        (from size - to size) abs > from size ifTrue: [^to size].
        row := (0 to: to size) asArray.
        from keysAndValuesDo: [:index :letter |
            | above |
            above := row copy.
            row at: 1 put: index.
            to keysAndValuesDo: [:column :other |
                row at: column + 1 put: ((above at: column) + (letter = other ifTrue: [0] ifFalse: [1])
                    min: ((row at: column) min: (above at: column + 1)) + 1)]].
        ^row last
    ]

    Failure class >> from: exception [
        "Send this from the handler, while the stack is still there."
        | cause text |
        (exception isKindOf: self) ifTrue: [^exception].
        cause := (exception isKindOf: SystemExceptions.UnhandledException)
            ifTrue: [exception originalException]
            ifFalse: [exception].
        text := cause messageText ifNil: [cause description].
        text isString ifFalse: [text := text printString].
        (cause isKindOf: MessageNotUnderstood) ifTrue: [text := cause receiver class printString, ' ', text].
        ^(self code: 'SCRIPT_ERROR' message: cause class name asString, ': ', text fixes: #())
            traceFrom: cause signalingContext;
            cause: cause;
            yourself
    ]

    setCode: aString fixes: strings [
        code := aString.
        fixes := strings
    ]

    code [ ^code ]
    fixes [ ^fixes ]
    addFix: text [ fixes := fixes copyWith: text ]
    trace [ ^trace ]
    cause [ ^cause ]
    cause: exception [ cause := exception ]

    traceFrom: innermost [
        "The user's frames, down to where the server called them."
        | lines context |
        lines := OrderedCollection new.
        context := innermost.
        [context isNil or: [(self isCaller: context) or: [lines size > 30]]] whileFalse: [
            (self isNoise: context) ifFalse: [lines add: (self describe: context)].
            context := context parentContext].
        lines size > 30 ifTrue: [lines at: lines size put: '...'].
        lines isEmpty ifFalse: [trace := lines asArray join: Character nl asString]
    ]

    isCaller: context [
        ^context methodClass environment == Failure environment
            or: [context methodClass == TestCase and: [context selector == #runCase]]
    ]

    isNoise: context [
        "Signalling, SUnit, and the method around the block that holds evaluated statements."
        ^(context methodClass asClass includesBehavior: Exception) | (context methodClass == TestCase)
            or: [context methodClass == Doit and: [context isBlock not]]
    ]

    describe: context [
        context methodClass == Doit ifTrue: [^'doIt (line %1)' % {context currentLine}].
        ^(context printString copyReplaceAll: '(a String:' with: '(line ')
    ]
]
