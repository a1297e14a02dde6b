Object subclass: Json [
    | stream |
    <comment: 'Reads and writes JSON. Strings are UTF-8 bytes, as they are in the source of methods.'>

    Json class >> parse: text [ ^(self new on: text readStream) readAll ]

    Json class >> print: value [
        | stream |
        stream := WriteStream on: String new.
        (self new on: stream) write: value.
        ^stream contents
    ]

    Json class >> object: associations [
        "Leaves out the fields that are nil."
        | object |
        object := LookupTable new.
        associations do: [:each | each value ifNotNil: [:value | object at: each key put: value]].
        ^object
    ]

    Json class >> encode: point on: bytes [
        | following |
        point < 16r80 ifTrue: [^bytes nextPut: (Character value: point)].
        following := point < 16r800 ifTrue: [1] ifFalse: [point < 16r10000 ifTrue: [2] ifFalse: [3]].
        bytes nextPut: (Character value: (#(16rC0 16rE0 16rF0) at: following)
            + (point bitShift: -6 * following)).
        following - 1 to: 0 by: -1 do: [:index |
            bytes nextPut: (Character value: 16r80 + ((point bitShift: -6 * index) bitAnd: 16r3F))]
    ]

    on: aStream [ stream := aStream ]

    readAll [
        | value |
        value := self read.
        self skipBlanks.
        stream atEnd ifFalse: [self malformed].
        ^value
    ]

    malformed [ self error: 'malformed JSON at byte ', stream position printString ]

    next [ ^stream atEnd ifTrue: [self malformed] ifFalse: [stream next] ]

    skipBlanks [ [stream atEnd not and: [stream peek isSeparator]] whileTrue: [stream next] ]

    skip: character [
        self skipBlanks.
        ^stream peekFor: character
    ]

    read [
        | result |
        (self skip: $") ifTrue: [^self readString].
        (self skip: $[) ifTrue: [
            result := OrderedCollection new.
            self until: $] do: [result add: self read].
            ^result asArray].
        (self skip: ${) ifFalse: [^self readWord].
        result := LookupTable new.
        self until: $} do: [
            | key |
            key := self read.
            (key isString and: [self skip: $:]) ifFalse: [self malformed].
            result at: key put: self read].
        ^result
    ]

    until: closer do: readElement [
        (self skip: closer) ifTrue: [^self].
        [readElement value. self skip: $,] whileTrue.
        (self skip: closer) ifFalse: [self malformed]
    ]

    readWord [
        | word |
        word := ''.
        [stream atEnd or: [stream peek isSeparator or: [',]}' includes: stream peek]]]
            whileFalse: [word := word copyWith: stream next].
        word = 'null' ifTrue: [^nil].
        word = 'true' ifTrue: [^true].
        word = 'false' ifTrue: [^false].
        (word matchRegex: '-?[0-9]+') ifTrue: [^word asInteger].
        (word matchRegex: '-?[0-9][-+.eE0-9]*') ifTrue: [^Libc parseFloat: word].
        self malformed
    ]

    readString [
        | bytes character |
        bytes := WriteStream on: String new.
        [(character := self next) == $"] whileFalse: [
            character == $\
                ifTrue: [Json encode: self readEscape on: bytes]
                ifFalse: [bytes nextPut: character]].
        ^bytes contents
    ]

    readEscape [
        | letter unit |
        letter := self next.
        letter == $u
            ifFalse: [^#(34 92 47 8 12 10 13 9) at: ('"\/bfnrt' indexOf: letter ifAbsent: [self malformed])].
        unit := (1 to: 4) inject: 0 into: [:sum :each | sum * 16 + self next asUppercase digitValue].
        ((unit between: 16rD800 and: 16rDBFF) and: [stream peekFor: $\]) ifFalse: [^unit].
        ^16r10000 + (unit - 16rD800 bitShift: 10) + (self readEscape bitAnd: 16r3FF)
    ]

    write: value [
        value isNil ifTrue: [^stream nextPutAll: 'null'].
        (value isString or: [value isSymbol]) ifTrue: [^self writeString: value asString].
        value isFloat ifTrue: [^stream nextPutAll: (Libc digitsOf: value)].
        (value isKindOf: Collection) ifFalse: [^stream print: value].
        (value isKindOf: Dictionary) ifFalse: [
            stream nextPut: $[.
            value do: [:each | self write: each] separatedBy: [stream nextPut: $,].
            ^stream nextPut: $]].
        stream nextPut: ${.
        value keys asSortedCollection
            do: [:key | self writeString: key. stream nextPut: $:. self write: (value at: key)]
            separatedBy: [stream nextPut: $,].
        stream nextPut: $}
    ]

    writeString: bytes [
        | index |
        stream nextPut: $".
        index := 1.
        [index <= bytes size] whileTrue: [index := index + (self writeCharacterOf: bytes at: index)].
        stream nextPut: $"
    ]

    writeCharacterOf: bytes at: index [
        "Answers how many bytes it took. A byte that is not UTF-8 becomes the replacement character."
        | byte length |
        byte := (bytes at: index) value.
        byte = 10 ifTrue: [stream nextPutAll: '\n'. ^1].
        byte < 32 ifTrue: [
            stream nextPutAll: '\u00'; print: byte // 16; nextPut: (Character digitValue: byte \\ 16).
            ^1].
        byte < 128 ifTrue: [
            (byte = 34 or: [byte = 92]) ifTrue: [stream nextPut: $\].
            stream nextPut: (bytes at: index).
            ^1].
        length := self sequenceLengthIn: bytes at: index.
        length isNil ifTrue: [stream nextPutAll: '\uFFFD'. ^1].
        stream next: length putAll: bytes startingAt: index.
        ^length
    ]

    sequenceLengthIn: bytes at: index [
        | lead length point |
        lead := (bytes at: index) value.
        length := lead < 16rE0 ifTrue: [2] ifFalse: [lead < 16rF0 ifTrue: [3] ifFalse: [4]].
        ((lead between: 16rC2 and: 16rF4) and: [index + length - 1 <= bytes size]) ifFalse: [^nil].
        point := lead bitAnd: (16r7F bitShift: length negated).
        index + 1 to: index + length - 1 do: [:each |
            (bytes at: each) value // 64 = 2 ifFalse: [^nil].
            point := point * 64 + ((bytes at: each) value bitAnd: 16r3F)].
        (point between: (#(0 16r80 16r800 16r10000) at: length) and: 16r10FFFF) ifFalse: [^nil].
        ^(point between: 16rD800 and: 16rDFFF) ifTrue: [nil] ifFalse: [length]
    ]
]
