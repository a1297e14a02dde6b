Object subclass: Image [
    <comment: 'Finds dictionaries, classes and methods by name.'>

    Image class [
        | builtIn |

        noteBuiltInClasses [ builtIn := IdentitySet withAll: self classes ]

        isBuiltIn: class [ ^builtIn includes: class asClass ]

        isA: class value: object [
            "A class that is yet to be autoloaded has a stand-in for a metaclass, and must stay unloaded."
            | actual |
            actual := self classOf: object.
            ^(self classOf: actual) ~~ Kernel.AutoloadClass and: [actual includesBehavior: class]
        ]

        classOf: object [
            "Sends the object nothing, since it may be a proxy. The primitive leaves its receiver on the
             stack, so it must be the last thing that a method does."
            ^self primitiveClassOf: object
        ]

        primitiveClassOf: object [ <primitive: VMpr_Object_class> ]

        bindingsOf: dictionary [
            ^dictionary definedKeys asArray collect: [:key | dictionary hereAssociationAt: key]
        ]

        definesClass: binding in: dictionary [
            ^(self isA: Class value: binding value)
                and: [binding value name == binding key and: [binding value environment == dictionary]]
        ]

        definesDictionary: binding in: dictionary [
            ^(self isA: Namespace value: binding value)
                and: [binding value name == binding key and: [binding value superspace == dictionary]]
        ]

        dictionaries [ ^self dictionariesFrom: Smalltalk ]

        dictionariesFrom: dictionary [
            | inner |
            inner := (self bindingsOf: dictionary) select: [:each |
                self definesDictionary: each in: dictionary].
            ^(inner asSortedCollection: [:a :b | a key <= b key])
                inject: {dictionary}
                into: [:all :each | all, (self dictionariesFrom: each value)]
        ]

        nameOf: dictionary [
            (dictionary superspace isNil or: [dictionary superspace == Smalltalk])
                ifTrue: [^dictionary name asString].
            ^(self nameOf: dictionary superspace), '.', dictionary name
        ]

        pathOf: class [
            class environment == Smalltalk ifTrue: [^class name asString].
            ^(self nameOf: class environment), '.', class name
        ]

        labelOf: behavior [
            ^(self pathOf: behavior asClass), (behavior isMetaclass ifTrue: [' class'] ifFalse: [''])
        ]

        dictionaryNamed: name [
            | all |
            all := self dictionaries.
            ^all
                detect: [:each | (self nameOf: each) = name or: ['Smalltalk.', (self nameOf: each) = name]]
                ifNone: [Failure missing: name kind: 'dictionary' among: (all collect: [:each |
                    self nameOf: each])]
        ]

        poolNamesOf: owner [
            "A pool is a namespace, or any dictionary that a global holds."
            | names |
            names := OrderedCollection new.
            owner sharedPoolDictionaries
                do: [:pool | (self nameOfPool: pool) ifNotNil: [:name | names add: name]].
            ^names asArray
        ]

        nameOfPool: pool [
            (self dictionaries identityIncludes: pool) ifTrue: [^self nameOf: pool].
            self dictionaries do: [:dictionary |
                (self bindingsOf: dictionary)
                    do: [:each | each value == pool ifTrue: [^(self nameOf: dictionary), '.', each key]]].
            ^nil
        ]

        poolNamed: path from: start [
            ^(path subStrings: $.) inject: start into: [:outer :name |
                | pool |
                pool := outer at: name asSymbol ifAbsent: [nil].
                (pool isKindOf: Dictionary) ifFalse: [Failure missing: path kind: 'pool' among: #()].
                pool]
        ]

        classesIn: dictionary [
            ^((self bindingsOf: dictionary) select: [:each | self definesClass: each in: dictionary])
                collect: [:each | each value]
        ]

        classes [ ^self dictionaries inject: #() into: [:all :each | all, (self classesIn: each)] ]

        sorted: classes [
            "The user's classes come first, so that a list that is cut still has them."
            ^(classes asSortedCollection: [:a :b |
                (self isBuiltIn: a) = (self isBuiltIn: b)
                    ifTrue: [a name == b name ifTrue: [(self pathOf: a) <= (self pathOf: b)] ifFalse: [
                        a name <= b name]]
                    ifFalse: [self isBuiltIn: b]]) asArray
        ]

        subclassesOf: class [
            ^self sorted: (class subclasses select: [:each |
                each isClass and: [(each environment hereAt: each name ifAbsent: [nil]) == each]])
        ]

        classNamed: name in: dictionaryName [
            | all found |
            (name includes: $.) ifTrue: [
                ^self classNamed: (name copyAfterLast: $.) in: (name copyUpToLast: $.)].
            all := dictionaryName
                ifNil: [self classes]
                ifNotNil: [:it | self classesIn: (self dictionaryNamed: it)].
            found := all select: [:each | each name asString = name].
            found isEmpty ifTrue: [
                Failure missing: name kind: 'class' among: (all collect: [:each | each name])].
            found size = 1 ifTrue: [^found first].
            (Failure
                code: 'AMBIGUOUS_SYMBOL'
                message: 'Several dictionaries have a class named %1.' % {name}
                fixes: (found
                    collect: [:each | 'Pass dictionaryName: ', (self nameOf: each environment)])) signal
        ]

        methodsOf: behavior [
            ^behavior selectors asSortedCollection asArray collect: [:each | behavior >> each]
        ]

        methodsOnBothSidesOf: class [ ^(self methodsOf: class), (self methodsOf: class class) ]

        methodsSuchThat: aBlock [
            | found |
            found := OrderedCollection new.
            (self sorted: self classes) do: [:each |
                found addAll: ((self methodsOnBothSidesOf: each) select: aBlock)].
            ^found
        ]

        method: selector of: behavior [
            ^behavior compiledMethodAt: selector asSymbol ifAbsent: [
                [Failure
                    missing: selector
                    kind: 'method of ', (self labelOf: behavior)
                    among: behavior selectors]
                    on: Failure
                    do: [:failure | (self explain: failure selector: selector asSymbol of: behavior) pass]]
        ]

        explain: failure selector: selector of: behavior [
            (behavior whichClassIncludesSelector: selector)
                ifNotNil: [:owner | failure addFix: 'It is inherited from %1.' % {self labelOf: owner}].
            ((behavior isMetaclass ifTrue: [behavior asClass] ifFalse: [behavior class])
                includesSelector: selector)
                ifTrue: [failure addFix: 'Pass isMeta: ', behavior isMetaclass not printString].
            ^failure
        ]

        labelOfMethod: method [ ^(self labelOf: method methodClass), '>>', method selector ]
    ]
]
