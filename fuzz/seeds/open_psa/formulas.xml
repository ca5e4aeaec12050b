<opsa-mef><define-fault-tree name="F">
<define-gate name="top"><label>Top</label><or><gate name="C.g"/><event name="h"/>
<atleast min="2"><event name="a"/><event name="b"/><not><event name="c"/></not></atleast></or></define-gate>
<define-component name="C" role="private"><define-gate name="g"><xor>
<imply><event name="a"/><constant value="true"/></imply><iff><event name="b"/><event name="c"/></iff>
<cardinality min="1" max="1"><basic-event name="a"/><nand><event name="b"/></nand></cardinality>
</xor></define-gate></define-component></define-fault-tree>
<model-data><define-house-event name="h"><constant value="false"/></define-house-event>
<define-basic-event name="a"><float value="0.1"/></define-basic-event>
<define-basic-event name="b"/><define-basic-event name="c"/></model-data></opsa-mef>
