Object subclass: ClassState [
    | class superclass fields classFields shape classVariables pools category comment methods |
    <comment: 'A class at one moment.'>

    ClassState class >> of: class [ ^self new record: class ]

    record: aClass [
        class := aClass.
        superclass := class superclass.
        fields := class instVarNames.
        classFields := class class instVarNames.
        shape := class shape.
        classVariables := Image bindingsOf: class classPool.
        pools := class sharedPoolDictionaries copy.
        category := class category.
        comment := class comment.
        methods := {class. class class} collect: [:side |
            | table |
            table := IdentityDictionary new.
            side selectorsAndMethodsDo: [:selector :method |
                table at: selector put: method -> method methodCategory].
            table]
    ]

    classVariableNames [ ^(classVariables collect: [:each | each key]) asSet ]

    outline [ ^{superclass. fields. classFields. shape. self classVariableNames. pools. category. comment} ]

    methodsOf: side [ ^methods at: (side isMetaclass ifTrue: [2] ifFalse: [1]) ]

    has: method [
        | known |
        known := (self methodsOf: method methodClass) at: method selector ifAbsent: [^false].
        ^known value = method methodCategory
            and: [known key == method or: [known key methodSourceString = method methodSourceString]]
    ]

    selectorsGoneFrom: side [
        ^(self methodsOf: side) keys asArray reject: [:each | side includesSelector: each]
    ]

    isCurrent [
        self outline = (ClassState of: class) outline ifFalse: [^false].
        {class. class class} do: [:side |
            (self selectorsGoneFrom: side) isEmpty ifFalse: [^false].
            side selectorsAndMethodsDo: [:selector :method | (self has: method) ifFalse: [^false]]].
        ^true
    ]

    restoreLayout [
        "Answers whether it changed."
        Classes link: class.
        class shape == shape ifFalse: [class updateInstanceVars: class allInstVarNames shape: shape].
        ^(Classes reshape: class under: superclass variables: fields)
            | (Classes
                reshape: class class
                under: (superclass ifNil: [Class] ifNotNil: [:it | it class])
                variables: classFields)
    ]

    restoreContents [
        class category: category; comment: comment; setSharedPools: pools copy.
        (class classVarNames asSet - self classVariableNames) do: [:each | class classPool removeKey: each].
        classVariables do: [:each | Classes rebind: each in: class classPool].
        {class. class class} do: [:side |
            side selectors do: [:each |
                ((self methodsOf: side) includesKey: each) ifFalse: [side removeSelector: each]].
            (self methodsOf: side) keysAndValuesDo: [:selector :known |
                known key methodCategory: known value.
                (side compiledMethodAt: selector ifAbsent: [nil]) == known key
                    ifFalse: [side methodDictionary at: selector put: known key]]]
    ]
]

Object subclass: Snapshot [
    | entries classes features |
    <comment: 'The classes and dictionaries at one moment. They are restored in place, so objects live on.'>

    Snapshot class >> take [ ^self new record ]

    Snapshot class >> restoringOnFailure: aBlock [
        | before |
        before := self take.
        ^aBlock ifCurtailed: [before restore]
    ]

    Snapshot class >> superclassesFirst: classes [
        ^((classes asArray collect: [:each | each allSuperclasses size -> each])
            asSortedCollection: [:a :b | a key <= b key]) asArray collect: [:each | each value]
    ]

    record [
        entries := IdentityDictionary new.
        Image dictionaries do: [:dictionary |
            | table |
            table := entries at: dictionary put: IdentityDictionary new.
            (Image bindingsOf: dictionary) do: [:binding |
                table at: binding key put: {binding. binding value}]].
        classes := (Snapshot superclassesFirst: Image classes) collect: [:each |
            each -> (ClassState of: each)].
        "The package loader reads here what it has loaded."
        features := Smalltalk.Features copy
    ]

    stateOf: class [ ^(classes detect: [:each | each key == class] ifNone: [^nil]) value ]

    hasDictionary: dictionary [ ^entries includesKey: dictionary ]

    keysOf: dictionary [ ^(entries at: dictionary ifAbsent: [^#()]) keys asArray ]

    keysGoneFrom: dictionary [
        ^(self keysOf: dictionary) select: [:key | (dictionary hereAssociationAt: key ifAbsent: [nil]) isNil]
    ]

    has: binding in: dictionary [
        | known |
        known := (entries at: dictionary ifAbsent: [^false]) at: binding key ifAbsent: [^false].
        ^known last == binding value or: [binding == #{Smalltalk.Features}]
    ]

    changedClasses [
        ^Image classes reject: [:each |
            (self stateOf: each) ifNil: [false] ifNotNil: [:state | state isCurrent]]
    ]

    changedNames [
        | names |
        names := (self changedClasses collect: [:each | each name]) asSet.
        Image dictionaries do: [:dictionary |
            names addAll: (self keysGoneFrom: dictionary).
            (Image bindingsOf: dictionary) do: [:each |
                (self has: each in: dictionary) ifFalse: [names add: each key]]].
        ^(names collect: [:each | each asString]) asSortedCollection asArray
    ]

    restore [
        | added reshaped |
        added := Image classes select: [:each | (self stateOf: each) isNil].
        reshaped := classes inject: false into: [:any :each | each value restoreLayout | any].
        classes do: [:each | each value restoreContents].
        "Instances of the classes that go may live on in variables."
        reshaped ifTrue: [added do: [:each | Classes recompile: each]].
        added do: [:each | Classes unlink: each].
        Image dictionaries reverseDo: [:dictionary |
            | known |
            known := entries at: dictionary ifAbsent: [IdentityDictionary new].
            dictionary definedKeys do: [:key |
                (known includesKey: key) ifFalse: [Classes unbind: key in: dictionary]]].
        entries keysAndValuesDo: [:dictionary :table |
            table do: [:known | Classes rebind: known first in: dictionary. known first value: known last].
            dictionary superspace ifNotNil: [:outer | outer subspaces add: dictionary]].
        classes do: [:each | Classes link: each key].
        Smalltalk at: #Features put: features copy.
        (self hasDictionary: Namespace current) ifFalse: [Namespace current: Smalltalk].
        Behavior flushCache
    ]
]
