Object subclass: Token [
    | kind source start stop line children |
    <comment: 'A word or sign of source text, or a whole bracketed group with its children.'>

    kind: aSymbol source: text from: first to: last line: number children: tokens [
        kind := aSymbol.
        source := text.
        start := first.
        stop := last.
        line := number.
        children := tokens
    ]

    kind [ ^kind ]
    start [ ^start ]
    stop [ ^stop ]
    line [ ^line ]
    children [ ^children ]
    text [ ^self textThrough: self ]
    textThrough: last [ ^source copyFrom: start to: last stop ]

    is: pattern [
        "A symbol stands for a kind of token, and a string for its text."
        ^pattern isSymbol ifTrue: [kind == pattern] ifFalse: [children isNil and: [self text = pattern]]
    ]

    literal [
        "The text that a string, symbol or name stands for."
        | text |
        text := self text.
        kind == #symbol ifTrue: [text := text allButFirst].
        (text startsWith: '''') ifFalse: [^text].
        ^(text copyFrom: 2 to: text size - 1) copyReplaceAll: '''''' with: ''''
    ]
]

Object subclass: Scanner [
    | source stream line |
    <comment: 'Finds the outline of source text. What is inside a method is left to the compiler.'>

    Scanner class >> scan: text [ ^(self new on: text) tokensUntil: nil openedAt: 1 ]

    on: text [
        source := text.
        stream := text readStream.
        line := 1
    ]

    next [
        stream peek == Character nl ifTrue: [line := line + 1].
        ^stream next
    ]

    skipWhile: aBlock [ [stream atEnd not and: [aBlock value: stream peek]] whileTrue: [self next] ]

    skipPast: quote [
        | opened |
        opened := line.
        self skipWhile: [:each | each ~~ quote].
        stream atEnd ifTrue: [Failure syntax: 'the %1 is never closed' % {quote asString} line: opened].
        stream next
    ]

    tokensUntil: closer openedAt: opened [
        | tokens |
        tokens := OrderedCollection new.
        [self skipWhile: [:each | each isSeparator]. stream atEnd] whileFalse: [
            (closer notNil and: [stream peekFor: closer]) ifTrue: [^tokens asArray].
            (stream peekFor: $") ifTrue: [self skipPast: $"] ifFalse: [tokens add: self token]].
        closer ifNotNil: [Failure syntax: 'the closing %1 is missing' % {closer asString} line: opened].
        ^tokens asArray
    ]

    token [
        | start opened first bracket children kind |
        start := stream position + 1.
        opened := line.
        first := self next.
        (')]}' includes: first) ifTrue: [Failure syntax: 'unexpected ', first asString line: line].
        bracket := '([{' indexOf: first.
        bracket > 0 ifTrue: [children := self tokensUntil: (')]}' at: bracket) openedAt: opened].
        kind := first == $[
            ifTrue: [#block]
            ifFalse: [bracket > 0 ifTrue: [#group] ifFalse: [self finish: first]].
        ^Token new kind: kind source: source from: start to: stream position line: opened children: children
    ]

    finish: first [
        "Reads the rest of the token, and answers its kind."
        first == $' ifTrue: [[self skipPast: $'. stream peekFor: $'] whileTrue. ^#string].
        first == $$ ifTrue: [stream atEnd ifFalse: [self next]. ^#other].
        first == $# ifTrue: [
            (stream peekFor: $') ifTrue: [self finish: $'. ^#symbol].
            self skipWhile: [:each | each == $: or: [self isWordPart: each]].
            ^#symbol].
        (first == $: and: [stream peekFor: $=]) ifTrue: [^#assignment].
        ('+-*/\<>=~,@%&|?' includes: first) ifTrue: [^#sign].
        (self isWordPart: first) ifFalse: [^#other].
        [self skipWhile: [:each | self isWordPart: each].
         self
             skip: $.
             before: [:each | first isDigit ifTrue: [each isDigit] ifFalse: [each isLetter]]] whileTrue.
        first isDigit ifTrue: [^#other].
        ^(self skip: $: before: [:each | each ~~ $=]) ifTrue: [#keyword] ifFalse: [#name]
    ]

    isWordPart: character [ ^character isAlphaNumeric or: [character == $_] ]

    skip: character before: aBlock [
        (stream peek == character and: [aBlock value: (source at: stream position + 2 ifAbsent: [$ ])])
            ifFalse: [^false].
        stream next.
        ^true
    ]
]

Object subclass: Cursor [
    | tokens index |
    <comment: 'A place in a row of tokens.'>

    Cursor class >> on: tokens [ ^self new setTokens: tokens ]

    setTokens: anArray [
        tokens := anArray.
        index := 1
    ]

    atEnd [ ^index > tokens size ]
    peek [ ^tokens at: (index min: tokens size) ]
    previous [ ^tokens at: index - 1 ]
    fail: text [ Failure syntax: text line: (tokens isEmpty ifTrue: [1] ifFalse: [self peek line]) ]

    sees: patterns [
        patterns keysAndValuesDo: [:offset :pattern |
            ((tokens at: index + offset - 1 ifAbsent: [^false]) is: pattern) ifFalse: [^false]].
        ^true
    ]

    seesClassMessage [
        "Whether the statement is `Object subclass: #Name`, and then only keywords with strings."
        | patterns |
        patterns := #(#name 'subclass:' #symbol).
        ((self sees: patterns) and: [self peek text first isUppercase]) ifFalse: [^false].
        [self sees: patterns, #(#keyword #string)] whileTrue: [patterns := patterns, #(#keyword #string)].
        ^index + patterns size > tokens size or: [self sees: patterns, #('.')]
    ]

    take: patterns [
        "The next tokens if they fit the patterns, else nil."
        (self sees: patterns) ifFalse: [^nil].
        index := index + patterns size.
        ^tokens copyFrom: index - patterns size to: index - 1
    ]

    takeThrough: pattern [
        "The tokens before the next one that fits, or before the end."
        | first |
        first := index.
        [self atEnd or: [self peek is: pattern]] whileFalse: [index := index + 1].
        index := index + 1.
        ^tokens copyFrom: first to: index - 2
    ]

    takeVariables [
        | names |
        (self take: #('|')) ifNil: [^nil].
        names := OrderedCollection new.
        [self sees: #(#name)] whileTrue: [names add: (self take: #(#name)) first text asSymbol].
        (self take: #('|')) ifNil: [self fail: 'expected a variable''s name or |'].
        ^names asArray
    ]

    takeSelector [
        "Reads a message pattern, such as `at: key put: value`."
        | selector |
        (self take: #(#name)) ifNotNil: [:taken | ^taken first text asSymbol].
        selector := ''.
        [self sees: #(#keyword #name)] whileTrue: [
            selector := selector, (self take: #(#keyword #name)) first text].
        selector isEmpty ifFalse: [^selector asSymbol].
        [(self sees: #(#sign)) and: [selector isEmpty or: [self previous stop + 1 = self peek start]]]
            whileTrue: [selector := selector, (self take: #(#sign)) first text].
        ^(selector notEmpty and: [(self take: #(#name)) notNil]) ifTrue: [selector asSymbol] ifFalse: [nil]
    ]

    takeMethodAfter: patterns [
        "Reads `selector [ body ]` if it follows the patterns, and else stays in place."
        | start first selector |
        start := index.
        ((self take: patterns) isNil or: [self atEnd]) ifFalse: [
            first := self peek.
            selector := self takeSelector.
            (selector notNil and: [(self take: #(#block)) notNil])
                ifTrue: [^MethodSource new
                    selector: selector
                    text: (first textThrough: self previous)
                    line: first line]].
        index := start.
        ^nil
    ]
]
