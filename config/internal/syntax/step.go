package syntax

// A Step is one of a job's steps. The key marked "one" that it has gives its kind.
type Step struct {
	Mapping
	From List[Text] `key:"from" with:"filter,map,set,flat_map,split,switch,select,process,window" doc:"The stream to read, or several of one type."`

	Union   List[Text]   `key:"union,one" doc:"Merges streams of one type."`
	Filter  Text         `key:"filter,one" doc:"Keeps the records for which a condition is true."`
	Map     Tree         `key:"map,one" doc:"Replaces the value: an expression, or one for each field."`
	Set     Tree         `key:"set,one" doc:"Changes or adds fields, and keeps all others, also undeclared ones."`
	FlatMap Text         `key:"flat_map,one" doc:"An expression for a list, each of whose items becomes a record."`
	Split   Named[Text]  `key:"split,one" doc:"Gives a record each label whose condition is true. The last may be 'otherwise'."`
	Switch  Named[Text]  `key:"switch,one" doc:"Gives a record the first label whose condition is true. The last may be 'otherwise'."`
	Select  List[Text]   `key:"select,one" doc:"Takes from a split the records that have any of these labels, each once."`
	Process List[Action] `key:"process,one" doc:"The actions to run on each record."`
	Connect List[Side]   `key:"connect,one" doc:"Two streams, each with its own actions, that share the step's state."`
	Window  Window       `key:"window,one" doc:"Groups each key's records by event time."`
	Join    List[Input]  `key:"join,one" doc:"Two streams, whose records pair up by key and event time."`

	Type        Tree         `key:"type" with:"map,flat_map,process,connect,window,join" doc:"The type of the main output. Default: inferred."`
	Outputs     Named[Tree]  `key:"outputs" with:"process,connect" doc:"The types of side outputs. Default: inferred."`
	Key         Text         `key:"key" with:"process,window" doc:"An expression for the key that state, timers and windows are kept by."`
	Global      Flag         `key:"global" with:"process,connect,window" doc:"Keeps one state for the whole job, in place of one for each key."`
	State       Named[State] `key:"state" with:"process,connect" doc:"What the step remembers, by name."`
	Timers      Named[Timer] `key:"timers" with:"process,connect" doc:"The step's timers, by name."`
	OnTombstone List[Action] `key:"on_tombstone" with:"process" doc:"The actions to run on a record with a null value."`
	Aggregate   Named[Text]  `key:"aggregate" with:"window" doc:"For each field, count() or sum, min, max, mean, first or last of an expression."`
	Within      List[Text]   `key:"within" with:"join" doc:"How far apart a pair may be, or the least and most of right's time less left's."`
	Emit        Tree         `key:"emit" with:"window,join" doc:"The value to make of each result: an expression, or one for each field."`
}

// An Input is one of the two streams of a join or a connect.
type Input struct {
	Mapping
	From List[Text] `key:"from,required" doc:"The stream to read, or several of one type."`
	Key  Text       `key:"key" doc:"An expression for the key on which the two streams meet."`
}

// A Side is one of the two streams of a connect, with its actions.
type Side struct {
	Input
	Broadcast   Flag         `key:"broadcast" doc:"Sends this stream to every task. It writes state and cannot emit."`
	Map         Tree         `key:"map,one" doc:"The value to emit for each record: an expression, or one for each field."`
	Do          List[Action] `key:"do,one" doc:"The actions to run on each record."`
	OnTombstone List[Action] `key:"on_tombstone" doc:"The actions to run on a record with a null value."`
}

// A State is something that a step remembers.
type State struct {
	Mapping
	Type      Text `key:"type,required,short" doc:"Its type. Each item of a list<T> or map<T> is stored by itself."`
	Default   Text `key:"default" doc:"An expression for what it reads as while it is not set."`
	Expire    Text `key:"expire" doc:"How long after its last write a value or item is forgotten, such as 7d."`
	Clock     Text `key:"clock" with:"expire" enum:"event,wall" doc:"The clock that expiry goes by. Default: event."`
	Broadcast Flag `key:"broadcast" doc:"Marks state that the broadcast side writes, in a step that also has keys."`
}

// A Timer runs actions for a key at a time that the step has scheduled.
type Timer struct {
	Mapping
	Clock Text         `key:"clock" enum:"event,wall" doc:"The clock that it goes by. Default: event."`
	Do    List[Action] `key:"do,required" doc:"The actions to run when it fires."`
}

// An Action is one thing that a step does.
type Action struct {
	Mapping
	If   Text         `key:"if" doc:"The condition on which the action runs."`
	Else List[Action] `key:"else" with:"if" doc:"The actions to run if the condition is false."`

	Then     List[Action] `key:"then,one" with:"if" doc:"The actions to run if the condition is true."`
	Do       List[Action] `key:"do,one" with:"for_each" doc:"The actions to run on each item, which they read as 'item'."`
	Emit     Tree         `key:"emit,one" doc:"Sends a value on: an expression, or one for each field. Null sends a tombstone."`
	Set      Named[Tree]  `key:"set,one" doc:"Sets each state, or each entry written name[key]."`
	Append   Named[Tree]  `key:"append,one" doc:"Adds an item to each list state."`
	Clear    List[Text]   `key:"clear,one" doc:"Clears each state, or each entry written name[key]."`
	Schedule Named[Text]  `key:"schedule,one" doc:"Sets each timer for the time that an expression gives."`
	Cancel   Named[Text]  `key:"cancel,one" doc:"Cancels each timer that is set for the time that an expression gives."`
	Reject   Text         `key:"reject,one" doc:"Makes the record a dead letter, with this text as the reason."`

	ForEach  Text `key:"for_each" with:"do" doc:"An expression for a list."`
	To       Text `key:"to" with:"emit" doc:"The side output to emit to. Default: the main output."`
	Envelope `with:"emit"`
}

// A Window says which windows a record belongs to.
type Window struct {
	Mapping
	Tumbling Text `key:"tumbling,one" doc:"The size of windows that follow one another, such as 1m."`
	Sliding  Text `key:"sliding,one" with:"every" doc:"The size of windows that overlap."`
	Session  Text `key:"session,one" doc:"How long a key may be silent before its session ends."`
	Every    Text `key:"every" with:"sliding" doc:"How often a sliding window starts."`
	Offset   Text `key:"offset" with:"tumbling,sliding" doc:"Moves the windows' starts, as for days in another time zone."`
	Lateness Text `key:"lateness" doc:"How long a window stays open after its result. Each late record gives the result again."`
}
