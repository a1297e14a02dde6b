Object subclass: StoredValues [
    | places values skipped classes |
    <comment: 'The objects in the user''s globals, class variables and class-side variables, for the Store.'>

    StoredValues class >> since: base [ ^self new collectSince: base ]

    StoredValues class >> load: encoded [
        "Answers the values."
        | digits bytes values |
        digits := (encoded at: 'dump') readStream.
        bytes := WriteStream on: String new.
        [digits atEnd]
            whileFalse: [
                bytes nextPut: (Character value: digits next digitValue * 16 + digits next digitValue)].
        values := ObjectDumper loadFrom: bytes contents readStream.
        (encoded at: 'places') with: values do: [:place :value | self put: value at: place].
        ^values
    ]

    StoredValues class >> rehash: values [
        | found |
        found := OrderedCollection new.
        self
            from: values
            until: [:each | (Image isA: Behavior value: each) or: [Image isA: BindingDictionary value: each]]
            do: [:each | (Image isA: HashedCollection value: each) ifTrue: [found add: each]].
        found reverseDo: [:each | each rehash]
    ]

    StoredValues class >> from: root until: isBoundary do: aBlock [
        "Visits each object that the root leads to."
        | seen pending object |
        seen := IdentitySet new.
        pending := OrderedCollection with: root.
        [pending isEmpty] whileFalse: [
            object := pending removeLast.
            (nil == object or: [(isBoundary value: object) or: [seen includes: object]]) ifFalse: [
                aBlock value: (seen add: object).
                1 to: object class instSize do: [:index | pending add: (object instVarAt: index)].
                object class isPointers
                    ifTrue: [1 to: object basicSize do: [:index | pending add: (object basicAt: index)]]]]
    ]

    StoredValues class >> put: value at: place [
        | name class |
        name := place last asSymbol.
        place first = 'global' ifTrue: [^(Image dictionaryNamed: (place at: 2)) at: name put: value].
        class := Image classNamed: (place at: 2) in: nil.
        place first = 'classVariable'
            ifTrue: [class classPool at: name put: value]
            ifFalse: [class instVarAt: (class class indexOfInstVar: name) put: value]
    ]

    skipped [ ^skipped asArray ]

    collectSince: base [
        places := OrderedCollection new.
        values := OrderedCollection new.
        skipped := OrderedCollection new.
        classes := IdentitySet withAll: Image classes, Image dictionaries.
        Image dictionaries do: [:dictionary |
            (Image bindingsOf: dictionary) do: [:each |
                (base has: each in: dictionary) | (Image definesClass: each in: dictionary)
                    | (Image definesDictionary: each in: dictionary)
                    ifFalse: [self add: each value at: {'global'. Image nameOf: dictionary. each key}]]].
        Image classes do: [:class | self collectFrom: class since: (base stateOf: class)]
    ]

    collectFrom: class since: before [
        | path |
        path := (Image nameOf: class environment), '.', class name.
        (Image bindingsOf: class classPool) do: [:each |
            (before notNil and: [before classVariableNames includes: each key])
                ifFalse: [self add: each value at: {'classVariable'. path. each key}]].
        before ifNotNil: [^self].
        Class instSize + 1 to: class class instSize do: [:index |
            self
                add: (class instVarAt: index)
                at: {'classField'. path. class class allInstVarNames at: index}]
    ]

    add: value at: place [
        places add: place.
        (self canStore: value) ifTrue: [^values add: value].
        values add: nil.
        skipped add: (place at: 2), '.', place last
    ]

    canStore: root [
        "Running code and open resources mean nothing to another process, nor does a class that has no name."
        | isKnown |
        isKnown := [:each |
            (Image isA: Object value: each) ifTrue: [classes includes: each] ifFalse: [^false]].
        StoredValues from: root until: isKnown do: [:object |
            (classes includes: object class) ifFalse: [^false].
            ({Behavior. BlockClosure. CompiledCode. ContextPart. Process. CObject. FileDescriptor}
                anySatisfy: [:each | Image isA: each value: object]) ifTrue: [^false]].
        ^true
    ]

    encoded [
        | bytes digits |
        bytes := WriteStream on: String new.
        ObjectDumper dump: values asArray to: bytes.
        digits := WriteStream on: String new.
        bytes contents do: [:each |
            digits
                nextPut: (Character digitValue: each value // 16);
                nextPut: (Character digitValue: each value \\ 16)].
        ^Json object: {'places' -> places. 'dump' -> digits contents}
    ]
]
